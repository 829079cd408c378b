package text

import (
	"slices"
	"strings"
	"testing"
)

func TestLinesKeepTheirTerminators(t *testing.T) {
	for _, c := range []struct {
		text        string
		git, python []string
	}{
		{"", nil, nil},
		{"a", []string{"a"}, []string{"a"}},
		{"a\n\nb", []string{"a\n", "\n", "b"}, []string{"a\n", "\n", "b"}},
		{"a\r\nb\rc\r", []string{"a\r\n", "b\rc\r"}, []string{"a\r\n", "b\r", "c\r"}},
		{"\r\r\n\n\r", []string{"\r\r\n", "\n", "\r"}, []string{"\r", "\r\n", "\n", "\r"}},
		{"a\f\u2028\xffb\n", []string{"a\f\u2028\xffb\n"}, []string{"a\f\u2028\xffb\n"}},
	} {
		if got := Lines(c.text); !slices.Equal(got, c.git) {
			t.Errorf("Lines(%q) = %q, want %q", c.text, got, c.git)
		}
		if got := PythonLines(c.text); !slices.Equal(got, c.python) {
			t.Errorf("PythonLines(%q) = %q, want %q", c.text, got, c.python)
		}
	}
}

func TestColumnsConvertAndClamp(t *testing.T) {
	const line = "é😀\xffx"
	for _, c := range []struct {
		column   int
		from, to Unit
		want     int
	}{
		{3, UTF16, CodePoints, 2},
		{2, CodePoints, UTF16, 3},
		{3, CodePoints, Bytes, 7},
		{7, Bytes, UTF16, 4},
		{2, UTF16, CodePoints, 1},
		{1, Bytes, Bytes, 0},
		{-1, UTF16, Bytes, 0},
		{99, CodePoints, UTF16, 5},
	} {
		if got := Convert(line, c.column, c.from, c.to); got != c.want {
			t.Errorf("Convert(%d, %d, %d) = %d, want %d", c.column, c.from, c.to, got, c.want)
		}
	}
}

func TestALongLineHasTheSameColumnsThroughItsMarks(t *testing.T) {
	line := strings.Repeat("é😀\xffx", markSpacing)
	columns := NewColumns([]string{"short", line})
	for from := range CodePoints + 1 {
		for to := range CodePoints + 1 {
			for column := -1; column < len(line)+2; column++ {
				if got, want := columns.Convert(1, column, from, to), Convert(line, column, from, to); got != want {
					t.Fatalf("Convert(%d, %d, %d) = %d, want %d", column, from, to, got, want)
				}
			}
		}
	}
}

func TestTheLastLineIsNeverABlankOne(t *testing.T) {
	for output, want := range map[string]string{"": "", "\n\n": "", "one": "one", "one\r\ntwo\r\n\n": "two"} {
		if got := LastLine(output); got != want {
			t.Errorf("LastLine(%q) = %q", output, got)
		}
	}
}
