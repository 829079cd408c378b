package narrow_test

import (
	"fmt"
	"strings"
	"testing"

	"shadowlens/internal/python/pyright/narrow"
)

// generatedModule has its own number and that of the module which it imports. All modules share their members' names.
const generatedModule = `from typing import Protocol
from pkg.base import Base
from pkg.m%[2]d import Item%[2]d
from pkg import m%[2]d
class Sized%[1]d(Protocol):
    def measure(self) -> int: ...
class Item%[1]d(Base):
    def __init__(self, size: int) -> None:
        self.size = size
        self.reset()
    def reset(self) -> None:
        self.count = 0
    def total(self) -> int:
        return self.size + 1
def use(item: Item%[2]d) -> int:
    return item.total() + 2
def loose(x):
    return x + 3
`

var localEdits = map[string][2]string{
	"typed body":   {"+ 2", "+ 4"},
	"untyped body": {"+ 3", "+ 4"},
	"method":       {"total(self)", "total(self, n: int)"},
	"attribute":    {"self.size = size", "self.size = str(size)"},
	"constructor":  {"size: int)", "size: int, more: int)"},
}

// editor returns a function that makes one edit in a warm program, whose modules import each other in groups of ten.
func editor(tb testing.TB, modules int) func(edit [2]string) {
	files := sources{"/w/pkg/__init__.py": "", "/w/pkg/base.py": "class Base: ..."}
	for i := range modules {
		files[fmt.Sprintf("/w/pkg/m%d.py", i)] = fmt.Sprintf(generatedModule, i, i/10*10)
	}
	program := newProgram(files)
	program.Prepare(tb.Context())
	const file = "/w/pkg/m0.py"
	options := narrow.Options{Libraries: func() *narrow.LibraryFacts { return &narrow.LibraryFacts{} }}
	return func(edit [2]string) {
		after := program.With(parseAll(sources{file: strings.Replace(files[file], edit[0], edit[1], 1)})).WithDependants(nil)
		narrow.Narrow(tb.Context(), program, after, []string{file}, options)
	}
}

func TestALocalEditAllocatesNoMoreInALargerWorkspace(t *testing.T) {
	small, large := editor(t, 20), editor(t, 1000)
	for name, edit := range localEdits {
		few := testing.AllocsPerRun(3, func() { small(edit) })
		many := testing.AllocsPerRun(3, func() { large(edit) })
		if many > 1.1*few {
			t.Errorf("%s: %.0f allocations in the small workspace, and %.0f in the large one", name, few, many)
		}
	}
}

func BenchmarkLocalEdit(b *testing.B) {
	for _, modules := range []int{1000, 10_000} {
		apply := editor(b, modules)
		for name, edit := range localEdits {
			b.Run(fmt.Sprintf("%s/%d", name, modules), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					apply(edit)
				}
			})
		}
	}
}
