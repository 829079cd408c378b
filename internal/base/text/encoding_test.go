package text

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecodeReadsTheEncodingThatAFileDeclares(t *testing.T) {
	for raw, want := range map[string]string{
		"é\xff\n":                                "é\xff\n",
		BOM + "# coding: latin-1\né":             "# coding: latin-1\né",
		"\xff\xfea\x00\xe9\x00":                  "aé",
		"\xfe\xff\x00a\x00\xe9":                  "aé",
		"\xff\xfe\x00\xd8a\x00":                  "\xed\xb0\x80\xed\xb3\x98a",
		"# -*- coding: latin-1 -*-\n\xe9\x80":    "# -*- coding: latin-1 -*-\né\u0080",
		"#!/bin/python\r\n# coding=cp1252\n\x80": "#!/bin/python\r\n# coding=cp1252\n€",
		"# coding: cp1252\n\x81\xe9":             "# coding: cp1252\n\xed\xb2\x81é",
		"\n# vim: fileencoding=koi8_r\n\xc1":     "\n# vim: fileencoding=koi8_r\nа",
		"# coding: iso8859_15\n\xa4":             "# coding: iso8859_15\n€",
		"# coding: shift_jis\n\x82\xa0":          "# coding: shift_jis\nあ",
		"# coding: utf-8-unix\né":                "# coding: utf-8-unix\né",
		"x = 1\n# coding: latin-1\n\xe9":         "x = 1\n# coding: latin-1\n\xe9",
		"#\n#\n# coding: latin-1\n\xe9":          "#\n#\n# coding: latin-1\n\xe9",
		"# Encoding: notes\n":                    "# Encoding: notes\n",
	} {
		got, e, err := Decode([]byte(raw))
		if got != want || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want %q", raw, got, err, want)
		}
		if back, err := e.Encode(got); string(back) != raw || err != nil {
			t.Errorf("%q came back as %q, %v", raw, back, err)
		}
	}
}

func TestAnUnknownEncodingIsNamed(t *testing.T) {
	const raw = "# coding: klingon\n\xe9"
	if got, _, err := Decode([]byte(raw)); got != raw || err == nil || !strings.Contains(err.Error(), "klingon") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEncodeNamesTheCharacterThatItCannotStore(t *testing.T) {
	_, e, _ := Decode([]byte("# coding: latin-1\n"))
	if _, err := e.Encode("é€"); err == nil || !strings.Contains(err.Error(), "'€'") {
		t.Errorf("got %v", err)
	}
}

func TestAnyBytesSurviveARoundTrip(t *testing.T) {
	heads := []string{"", BOM, "\xff\xfe", "\xfe\xff"}
	for _, name := range []string{"latin-1", "cp1252", "cp932", "euc_jp", "euc_kr", "gbk", "gb18030", "big5", "cp437", "mac_roman"} {
		heads = append(heads, "# coding: "+name+"\n")
	}
	rapid.Check(t, func(t *rapid.T) {
		raw := []byte(rapid.SampledFrom(heads).Draw(t, "head"))
		raw = append(raw, rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.ByteRange(0xd8, 0xff))).Draw(t, "body")...)
		s, e, err := Decode(raw)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := e.Encode(s); err != nil || !bytes.Equal(back, raw) {
			t.Fatalf("%q came back as %q, %v", raw, back, err)
		}
	})
}

func TestSourceDecodesAsNodeDoes(t *testing.T) {
	for raw, want := range map[string]string{
		BOM + "x":                 BOM + "x",
		BOM + "\xff":              BOM + "\ufffd",
		"# coding: latin-1\n\xe9": "# coding: latin-1\n\ufffd",
		"\xe2\x82 \xf0\x9f\x98":   "\ufffd \ufffd",
		"\xf0\x80\x80":            "\ufffd\ufffd\ufffd",
		"\xed\xa0\x80":            "\ufffd\ufffd\ufffd",
	} {
		if got := Source([]byte(raw)); got != want {
			t.Errorf("Source(%q) = %q, want %q", raw, got, want)
		}
	}
}
