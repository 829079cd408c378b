package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/python/syntax"
)

func everywhere(*syntax.Statement) bool { return true }

func validSamples() []string {
	return []string{
		"a = b if not c in d is not e else lambda x, /, y=1, *z, **k: -x ** await y",
		"a[1:, ::2, *b, c := 1](*d, e=1, **f).g, (), [*h], {}, {**i, 1: 2}, {j for j in k if l async for m in n}",
		"a: int = yield from b; c += yield; del d, e[0],; assert f, g; raise h from i;",
		"f'{a=!r:{b}}' 'c' f'{(lambda: 1)()}{yield}'",
		"import a.b as c, d\nfrom . import (e as f,)\nfrom ...g import *\nglobal h, i",
		"@a.b(c)\nasync def f[T: int = str, *U, **V](a: T, *b: *U, c=1) -> T:\n  async with a as b, c: return *a, b",
		"class C[T](A, metaclass=M):\n\tdef f(self, *, a): ...\ntype A[T] = list[T]\ntype = match = case = type(1)",
		"if a := 1: pass\nelif b: pass\nelse:\n  while c: break\n  else: pass\nfor a, *b in c, d: continue\nelse: pass",
		"try: pass\nexcept* (A, B) as e: raise\nexcept A, B: pass\nexcept: pass\nelse: pass\nfinally: pass",
		"with (a as b, c,): pass\nwith (a, b), (c).d as (e, f): pass",
		"match a, b:\n case [1, *_] | (-1 + 2j, 'a') | None as c if c: pass\n case {A.b: C(d, e=f), **g}, h: pass\nmatch(a)",
	}
}

func TestParseAcceptsEveryFormOfTheGrammar(t *testing.T) {
	for _, source := range validSamples() {
		if _, err := syntax.Parse(source); err != nil {
			t.Errorf("Parse(%q): %v", source, err)
		}
	}
}

func TestParseRefusesWhatCouldDerailAnotherParser(t *testing.T) {
	for _, source := range []string{
		"a b", "a =", "a +", "a.if", "a[]", "f(a b)", "f(a for a in b, c)", "{1: 2, 3}", "a if b", "a + not b", "a;;", "f'{}'",
		"print 'a'", " a", "if a\n b", "if a:\nb", "if a: if b: c", "if a:\n  b\n c", "else: a", "try: a", "for a in b: c\nelif d: e",
		"def f(a b): c", "def f: a", "@a\nb", "@a\nif b: c", "async a", "class C", "import a.", "from a import b,", "from import a",
		"match a:\n b", "match a:\n case b + 1: c", "match a: b", "case a: b", "match[0]: int = 1", "lambda", "with a as b c: d",
		strings.Repeat("lambda: ", 1e4) + "a", strings.Repeat("a if b else ", 1e4) + "c",
	} {
		if _, err := syntax.Parse(source); err == nil {
			t.Errorf("Parse(%.30q) gave no error", source)
		}
	}
}

func TestParseGivesEachStatementItsPartsAndSpan(t *testing.T) {
	const source = "@d(1)\nasync def ﬁ(a) -> list[int]:  # note\n    if a: b; c\n    else:\n        '''x\n'''\n\n# end\ny = 1"
	file, err := syntax.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for s := range syntax.Walk(file.Body, everywhere) {
		got = append(got, fmt.Sprintf("%s|%d-%d|%d|%s", s.Keyword, s.Span.FirstLine, s.Span.LastLine, len(s.Body), spell(s.Tokens)))
	}
	f := file.Body[0]
	got = append(got, f.Name, spell(f.Decorators[0]), spell(f.Returns), source[f.Span.End:], spell(file.Comments))
	want := []string{
		"def|1-6|2|async def ﬁ ( a ) -> list [ int ] :", "if|3-3|2|if a :", "|3-3|0|b", "|3-3|0|c", "else|4-6|1|else :",
		"|5-6|0|'''x\n'''", "|9-9|0|y = 1",
		"fi", "d ( 1 )", "list [ int ]", "\n\n# end\ny = 1", "# note # end",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestParseListsTheTargetsOfAStatement(t *testing.T) {
	for source, want := range map[string]string{
		"a.b, [c, *d[e.f]] = g = h.i": "a . b|c|d [ e . f ]|g",
		"a.b: c.d = e":                "a . b",
		"(a).b += f(c=d.e)":           "( a ) . b",
		"del a.b, (c, d)":             "a . b|c|d",
		"for a.b, c in d.e: pass":     "a . b|c",
		"with a.b as c.d, e: pass":    "c . d",
		"[(a := b) for c.d in e]":     "a|c . d",
		"f(lambda a=b.c: a.d == 1)":   "",
	} {
		file, err := syntax.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		var targets []string
		for _, target := range file.Body[0].Targets {
			targets = append(targets, spell(target))
		}
		if got := strings.Join(targets, "|"); got != want {
			t.Errorf("the targets of %q are %q, want %q", source, got, want)
		}
	}
}
