package syntax_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"shadowlens/internal/python/syntax"
)

// spell joins the texts of tokens with spaces, and names those that have none to show.
func spell(tokens []syntax.Token) string {
	names := map[syntax.Kind]string{syntax.Newline: "NL", syntax.Indent: "IN", syntax.Dedent: "OUT", syntax.EOF: "EOF"}
	var words []string
	for _, t := range tokens {
		word, named := names[t.Kind]
		switch {
		case t.Kind == syntax.FStringMiddle:
			word = "<" + t.Text + ">"
		case !named:
			word = t.Text
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestTokenizeSplitsSourceAsPythonDoes(t *testing.T) {
	for source, want := range map[string]string{
		"":                            "EOF",
		"\ufeffa\r\nb\rc":             "a NL b NL c NL EOF",
		"if a:\n\tb\n\n  # c\n\fd":    "if a : NL IN b NL # c OUT d NL EOF",
		"a = (1, # c\n  2) \\\r\n+ 3": "a = ( 1 , # c 2 ) + 3 NL EOF",
		"a**=b//c->d:=e!=f...>>=g":    "a **= b // c -> d := e != f ... >>= g NL EOF",
		"0xe+1 1_0.e-5j .5 1..real":   "0xe + 1 1_0.e-5j .5 1. . real NL EOF",
		`Rb'\'' ur'' '''a'b''' "#"`:   `Rb'\'' ur '' '''a'b''' "#" NL EOF`,
		`f"a{{{b!r:>{w}}}}"`:          `f" <a{{> { b ! r : <>> { w } } <}}> " NL EOF`,
		`t"{f"{a["k"]}"}\N{EM DASH}"`: `t" { f" { a [ "k" ] } " } <\N{EM DASH}> " NL EOF`,
		"f'{a:=1}{(b:=1)!=c # d\n}'":  "f' { a : <=1> } { ( b := 1 ) != c # d } ' NL EOF",
		`rf"\{a}"`:                    `rf" <\> { a } " NL EOF`,
		"größe = 变量1":                 "größe = 变量1 NL EOF",
	} {
		if tokens, err := syntax.Tokenize(source); err != nil || spell(tokens) != want {
			t.Errorf("Tokenize(%q) = %s, %v; want %s", source, spell(tokens), err, want)
		}
	}
}

func TestTokenizeNamesTheLineThatItDoesNotUnderstand(t *testing.T) {
	for _, source := range []string{
		"'a\n'", `"""a`, "(", "(]", ")", "$", "a ! b", "a \\ b", "\\\na", "\x00", "\xff", "a\u00a0b", "0777", "1else", "1_",
		`f"{a"`, `f"}"`, `f"{a:"`, "f'{a:\n}'", `rf"\N{a}"`, " \ta", strings.Repeat("(", 1e6), strings.Repeat(`f"{`, 1e6),
	} {
		var syntaxErr *syntax.Error
		if _, err := syntax.Tokenize("'''\r\n'''\r" + source); !errors.As(err, &syntaxErr) || syntaxErr.Line != 3 {
			t.Errorf("Tokenize(%.20q) gave %v, want an error on line 3", source, err)
		}
	}
}

func TestImportsFindsEveryImportEvenInBrokenStatements(t *testing.T) {
	for source, want := range map[string]string{
		"import a.b as c, d":                           "[{0 [a b] [] true} {0 [d] [] false}]",
		"from ....a.b import (c as d, # e\n f,)":       "[{4 [a b] [c f] false}]",
		"def f():\n  if a: from . import *; import ﬁ":  "[{1 [] [*] false} {0 [fi] [] false}]",
		"raise a from b\nyield from c\n'import d' # e": "[]",
		"raise; from a.\nx = 1 import b.":              "[{0 [a] [] false} {0 [b] [] false}]",
	} {
		if imports, err := syntax.Imports(source); err != nil || fmt.Sprint(imports) != want {
			t.Errorf("Imports(%q) = %v, %v; want %s", source, imports, err, want)
		}
	}
}

func TestDamagedSourceGivesAnErrorOrTokensAndSpansThatFitIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := append(strings.Fields(`' " ''' f" { } ( ) [ ] : ; , \ # = * . 1e if else lambda match é`), "\n", "\r", " ", "\t", "\xff")
	samples, parsed := validSamples(), 0
	for range 4000 {
		source := samples[random.IntN(len(samples))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(source) + 1)
			source = source[:at] + pieces[random.IntN(len(pieces))] + source[min(len(source), at+random.IntN(4)):]
		}
		if expectFit(t, source) {
			parsed++
		}
	}
	if parsed == 0 {
		t.Error("no damaged source parsed, so no span was checked")
	}
}

func FuzzAnySourceGivesAnErrorOrTokensAndSpansThatFitIt(f *testing.F) {
	for _, source := range validSamples() {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { expectFit(t, source) })
}

func expectFit(t *testing.T, source string) (parsed bool) {
	t.Helper()
	tokens, tokenErr := syntax.Tokenize(source)
	end := 0
	for _, token := range tokens {
		if token.Offset < end || source[token.Offset:token.End()] != token.Text {
			t.Fatalf("%+v does not fit %q", token, source)
		}
		end = token.End()
	}
	if _, err := syntax.Imports(source); (err == nil) != (tokenErr == nil) {
		t.Fatalf("on %q Imports gave %v, but Tokenize %v", source, err, tokenErr)
	}
	file, err := syntax.Parse(source)
	if err != nil {
		return false
	}
	start := -1
	for s := range syntax.Walk(file.Body, everywhere) {
		if s.Span.Start <= start || s.Span.End <= s.Span.Start || s.Span.End > len(source) {
			t.Fatalf("%+v does not fit %q", s.Span, source)
		}
		start = s.Span.Start
	}
	return true
}
