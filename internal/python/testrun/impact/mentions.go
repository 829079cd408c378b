package impact

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/syntax"
)

// mentions reports whether a part spells out a name of its own module.
func (p *part) mentions(text string) bool {
	return usesName(p.headTokens, text, true) || usesName(p.bodyTokens, text, true) || quotes(p.headTokens, text)
}

// importsName reports whether a part imports the name from what may be its module, or imports a module of that name.
func (p *part) importsName(n name, file fspath.Rel) bool {
	if n.file == "" {
		return slices.Contains(p.imported.Module, n.text) || slices.Contains(p.imported.Names, n.text)
	}
	return slices.Contains(p.imported.Names, n.text) && p.mayImport(file, n.file)
}

// onlyBinds reports whether a statement's one mention of a name is as its target, as with a class attribute of the same name.
func (p *part) onlyBinds(text string) bool {
	return p.kind == statementPart && p.headTokens[0].Is(text) && p.isPlain && !usesName(p.headTokens[1:], text, true)
}

// usesName reports whether the tokens have the name as what may be a module's attribute or, if bare is set, at all.
func usesName(tokens []syntax.Token, text string, bare bool) bool {
	for i, t := range tokens {
		if t.Kind == syntax.Name && t.Identifier() == text && (bare || i > 1 && tokens[i-1].Is(".") && !tokens[i-2].Is("self")) {
			return true
		}
	}
	return false
}

func hasImport(tokens []syntax.Token) bool {
	return slices.ContainsFunc(tokens, func(t syntax.Token) bool { return t.Is("import") })
}

// quotes reports whether a string has the name as a word, as in mock.patch("shop.RATE").
func quotes(tokens []syntax.Token, text string) bool {
	return slices.ContainsFunc(tokens, func(t syntax.Token) bool {
		isText := t.Kind == syntax.String || t.Kind == syntax.FStringMiddle
		return isText && hasWord(t.Text, text)
	})
}

var word = regexp.MustCompile(`[\pL_][\pL\pN_]*`)

func hasWord(text, wanted string) bool {
	return strings.Contains(text, wanted) && slices.Contains(word.FindAllString(text, -1), wanted)
}

// passesOn reports whether the tokens have the name as a whole argument or element, as `f(name)` has and `f(name.x)` has not.
func passesOn(tokens []syntax.Token, text string) bool {
	for i, t := range tokens[:max(len(tokens)-1, 0)] {
		if t.Is(text) && tokens[i+1].IsAny(",", ")", "]", "}") {
			return true
		}
	}
	return false
}

// reflection holds the ways to get at a name that is not spelled out.
var reflection = []string{"getattr", "hasattr", "vars", "dir", "globals", "getmembers", "__dict__", "attrgetter", "eval", "exec"}

// moduleAccess holds the names through which one module can get at another.
type moduleAccess struct {
	// aliases may stand for that module or for anything in it, and modules for the module itself.
	aliases, modules []string
}

// add takes in an import that may load the file.
func (a *moduleAccess) add(p *part, file fspath.Rel) {
	a.aliases = append(a.aliases, p.names[0], moduleName(file))
	if p.imported.Names == nil || p.imported.Names[0] == moduleName(file) {
		a.modules = append(a.modules, p.names[0], moduleName(file))
	}
}

// readsAnyName reports whether the tokens look into the module, or hand it to code that may.
func (a *moduleAccess) readsAnyName(tokens []syntax.Token) bool {
	hasAny := func(names []string) bool {
		return slices.ContainsFunc(tokens, func(t syntax.Token) bool { return t.Kind == syntax.Name && slices.Contains(names, t.Text) })
	}
	if len(a.aliases) > 0 && hasAny(a.aliases) && hasAny(reflection) {
		return true
	}
	return slices.ContainsFunc(a.modules, func(module string) bool { return passesOn(tokens, module) })
}

// importsAndReads is readsAnyName for a function that may import the file's module itself.
func importsAndReads(body []syntax.Token, file fspath.Rel) bool {
	if file == "" || !hasImport(body) {
		return false
	}
	names := []string{moduleName(file)}
	local := moduleAccess{aliases: names, modules: names}
	return local.readsAnyName(body)
}
