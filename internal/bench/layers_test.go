package bench

import (
	"fmt"
	"strings"
)

const (
	layerCount       = 10
	modulesPerFolder = 50
)

const commonSource = `from dataclasses import dataclass


@dataclass
class Entry:
    label: str
    amount: int
`

// moduleSource takes the imports, a number, and the terms that call the layer below.
const moduleSource = `from app.common import Entry
%s

class Ledger:
    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.entries: list[Entry] = []

    def add(self, label: str, amount: int) -> Entry:
        entry = Entry(label, amount)
        self.entries.append(entry)
        return entry

    def totals(self) -> dict[str, int]:
        sums: dict[str, int] = {}
        for entry in self.entries:
            sums[entry.label] = sums.get(entry.label, 0) + entry.amount
        return sums

    def largest(self) -> Entry | None:
        return max(self.entries, key=lambda entry: entry.amount, default=None)


def describe(ledger: Ledger) -> str:
    parts = [f"{label}={amount}" for label, amount in ledger.totals().items()]
    return ", ".join(parts)


def compute(amount: int) -> int:
    ledger = Ledger("module %d")
    total = ledger.add("base", amount).amount
%s    return total
`

// layered is a generated, typed workspace without findings. Each module calls two in the layer below, so the modules
// that import one indirectly multiply from layer to layer.
type layered struct{ width int }

func (l layered) module(layer, i int) string {
	return fmt.Sprintf("app.layer%d.part%d.m%d", layer, i/modulesPerFolder, i)
}

func (l layered) path(layer, i int) string {
	return strings.ReplaceAll(l.module(layer, i), ".", "/") + ".py"
}

// callees returns the modules of the layer below that module i calls.
func (l layered) callees(i int) [2]int { return [2]int{2 * i % l.width, (2*i + 1) % l.width} }

func (l layered) files() tree {
	files := tree{"app/__init__.py": "", "app/common.py": commonSource}
	for layer := range layerCount {
		files[fmt.Sprintf("app/layer%d/__init__.py", layer)] = ""
		for i := range l.width {
			files[fmt.Sprintf("app/layer%d/part%d/__init__.py", layer, i/modulesPerFolder)] = ""
			var imports, calls strings.Builder
			for n, callee := range l.callees(i) {
				if layer > 0 {
					fmt.Fprintf(&imports, "from %s import compute as below%d\n", l.module(layer-1, callee), n)
					fmt.Fprintf(&calls, "    total += below%d(amount)\n", n)
				}
			}
			files[l.path(layer, i)] = fmt.Sprintf(moduleSource, &imports, layer*l.width+i, &calls)
		}
	}
	return files
}

// place writes the file, line and rule of a finding that is expected where a text first stands.
func place(path, source, text, rule string) string {
	before, _, _ := strings.Cut(source, text)
	return fmt.Sprintf("%s:%d %s", path, strings.Count(before, "\n")+1, rule)
}

// local breaks the inside of a function in the bottom layer, and returns what must be found.
func (l layered) local(files tree, i int) (edit, []string) {
	const wrong = "return len(parts)"
	path := l.path(0, i)
	source := strings.Replace(files[path], `return ", ".join(parts)`, wrong, 1)
	return edit{localEdit, path, source}, []string{place(path, source, wrong, "reportReturnType")}
}

// signature gives a function in the bottom layer another parameter, and returns what must be found.
func (l layered) signature(files tree, i int) (e edit, want []string) {
	for caller := range l.width {
		for n, callee := range l.callees(caller) {
			if path := l.path(1, caller); callee == i {
				want = append(want, place(path, files[path], fmt.Sprintf("below%d(", n), "reportCallIssue"))
			}
		}
	}
	path := l.path(0, i)
	return edit{newParameter, path, strings.Replace(files[path], "compute(amount: int)", "compute(amount: int, rate: int)", 1)}, want
}
