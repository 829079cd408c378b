package outline

import (
	"slices"
	"testing"

	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

const sample = `import os.path, typing as t
from . import a as b, c
T = t.TypeVar("T")
class C(b.Base, metaclass=M):
    x: "list[C]" = []
    def __init__(self, n: int, f=lambda p, q: p) -> None:
        if n:
            self.y = [n for n in c]
    @property
    def plain(self) -> int:  # kept
        """Doc."""
        return (1 +
                2)
    async def stream(self) -> t.AsyncIterator[int]: yield 1; yield 2
match T:
    case C(x=[head, *_]): pass
def loose(o):
    global T
    return o.zap()
`

func TestBlankingCutsOnlyBodiesThatSayNothingOutside(t *testing.T) {
	o, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	want := text.Lines(sample)
	want[10], want[11], want[12] = "        assert False\n", "\n", "\n"
	want[13] = "    async def stream(self) -> t.AsyncIterator[int]: yield\n"
	if got := text.Lines(Blank(sample, o.Functions)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzABlankedModuleHasTheSameOutlineOutside also holds that no valid module makes Parse panic.
func FuzzABlankedModuleHasTheSameOutlineOutside(f *testing.F) {
	f.Add(sample)
	f.Add("def f() -> int:\n    return (1,\n 2);\ndef g() -> int:\n    return (1,\n 2) \\\n\n")
	f.Add("def f() -> int:\r\n    g('''\r\n''')\r    return 1\r\nx = 1")
	f.Fuzz(func(t *testing.T, source string) {
		o, err := ParseWithUses(source)
		if err != nil {
			return
		}
		blanked := Blank(source, o.Functions)
		if _, err := syntax.Parse(blanked); err != nil {
			t.Fatalf("%q: %v", blanked, err)
		}
		again, _ := Parse(blanked)
		firstLines := func(o *Outline) (lines []int) {
			for _, f := range o.Functions {
				lines = append(lines, f.FirstLine)
			}
			return lines
		}
		if !slices.Equal(firstLines(o), firstLines(again)) {
			t.Errorf("the functions moved from %v to %v in %q", firstLines(o), firstLines(again), blanked)
		}
	})
}
