package references

import (
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/python/syntax"
)

// position is where in a statement an expression stands.
type position struct {
	surroundings
	// setting is the variable that the statement assigns.
	setting string
	// call is the innermost one around the expression, or nil. isFirst says that the expression is in its first argument.
	call    *call
	isFirst bool
	// key is the keyword, or the key of a dictionary, whose value the expression is.
	key string
	// isKey says that the expression is itself a key, and isCompared that it is only compared with something.
	isKey, isCompared bool
}

func settingOf(s *syntax.Statement) string {
	if s.Keyword == "" && len(s.Targets) > 0 {
		if chain := chainAt(s.Targets[0]); len(chain) > 0 {
			return chain[len(chain)-1].Text
		}
	}
	return ""
}

// between returns the position of an expression that has these tokens on its two sides.
func (at position) between(before, after []syntax.Token) position {
	if n := len(before); n >= 2 && before[n-1].Is(":") && before[n-2].Kind == syntax.String {
		at.key = before[n-2].Unquoted()
	}
	isComparison := func(t syntax.Token) bool { return t.IsAny("==", "!=", "in", "not") }
	at.isKey = startsWith(after, ":")
	at.isCompared = at.statement.Keyword == "assert" ||
		len(before) > 0 && isComparison(before[len(before)-1]) || len(after) > 0 && isComparison(after[0])
	return at
}

// stringAt returns the value of the string with which the tokens start, and how many tokens it takes.
// The string may be pieced together from literals and the module's constants. With any other piece it is none.
//
//	"a.b" ".c"    f"{MODULE}.c"    MODULE + ".c"
func (r *reader) stringAt(tokens []syntax.Token) (value string, length int) {
	isLiteral := func(t syntax.Token) bool { return t.Kind == syntax.String || t.Kind == syntax.FStringStart }
	if len(tokens) == 0 || !isLiteral(tokens[0]) && (len(tokens) < 3 || !tokens[1].Is("+") || !isLiteral(tokens[2])) {
		return "", 0
	}
	inFormat := false
	for ; length < len(tokens); length++ {
		switch t := tokens[length]; {
		case t.Kind == syntax.String:
			value += t.Unquoted()
		case t.Kind == syntax.FStringMiddle:
			value += t.Text
		case t.Kind == syntax.FStringStart, t.Kind == syntax.FStringEnd:
			inFormat = t.Kind == syntax.FStringStart
		case t.Is("+"), inFormat && (t.Is("{") || t.Is("}")):
		case t.Kind == syntax.Name:
			constant, ok := r.constant(t.Text)
			if !ok {
				return "", 0
			}
			value += constant
		case inFormat, t.Is("%"), t.Is("."), t.Is("("):
			return "", 0
		default:
			return value, length
		}
	}
	return value, length
}

// continuesString reports whether a string that follows the token is only a further piece of one.
func continuesString(t syntax.Token) bool {
	return t.Is("+") || t.Kind == syntax.String || t.Kind == syntax.FStringEnd
}

// isString reports whether the tokens are one string whose value is known.
func (r *reader) isString(tokens []syntax.Token) bool {
	value, length := r.stringAt(tokens)
	return value != "" && length == len(tokens)
}

// dottedPattern matches a dotted name, perhaps with a colon between a module and what it holds.
const dottedPattern = `[\pL_][\pL\w]*(?:\.[\pL\w]+)*(?::[\pL_][\pL\w]*(?:\.[\pL\w]+)*)?`

var wholeDotted = regexp.MustCompile(`^` + dottedPattern + `$`)

func parseDotted(written string) (dottedName, bool) {
	if !wholeDotted.MatchString(written) {
		return dottedName{}, false
	}
	module, attribute, hasColon := strings.Cut(written, ":")
	name := dottedName{parts: strings.Split(module, "."), prefersModules: !hasColon}
	if hasColon {
		name.modules = len(name.parts)
		name = name.with(strings.Split(attribute, ".")...)
	}
	return name, true
}

func (r *reader) readString(value string, first syntax.Token, at position) {
	if r.path.Base() == "setup.py" && first.Kind == syntax.String && strings.Contains(r.source, "entry_points") {
		r.references = append(r.references, entryPointsIn(first)...)
	}
	name, ok := parseDotted(strings.TrimSuffix(value, "()")) // a server may be told to call a factory
	if !ok {
		return
	}
	ref := reference{
		kind: byString, name: name, marks: []mark{markOfToken(first)}, lines: lineRange{first.Line, first.Line},
		isGuarded: at.catchesImport || at.catchesAttribute,
	}
	switch {
	case at.isFirst && (at.call.is("patch") || at.call.isMonkeypatch()):
		ref.allowsBuiltin = at.call.is("patch")
		if at.call.createsTarget() {
			ref.name = name.prefix(max(len(name.parts)-1, 1))
		}
	case at.isFirst && at.call.is(loaders()...), at.listsModules():
	case len(name.parts) == 1, isFileName(name):
		return
	case !at.isLoaded(name):
		ref.kind = byMention
	}
	r.references = append(r.references, ref)
}

// loaders returns the functions that import their first argument.
func loaders() []string {
	return []string{
		"patch.dict", "patch.multiple", "import_module", "__import__", "import_string", "import_from_string", "resolve_name",
		"run_module", "include", "config_from_object", "from_object", "uvicorn.run", "load_object", "symbol_by_name",
	}
}

// listsModules reports whether the string is in a setting that takes modules, so that a single word is a name too.
func (at position) listsModules() bool {
	const settings = " INSTALLED_APPS ROOT_URLCONF DJANGO_SETTINGS_MODULE pytest_plugins "
	if at.call.is("setdefault", "setenv") && !at.isFirst {
		first := at.call.arguments[0].value[0]
		return first.Kind == syntax.String && isListed(settings, first.Unquoted())
	}
	return !at.isCompared && !at.isKey && (isListed(settings, at.setting) || isListed(settings, at.key))
}

var (
	// labelKey matches the variables and keywords whose value labels something. A label may be spelt like a module.
	labelKey = regexp.MustCompile(`(?i)(?:^|_)(?:logger|name|id|label|key|event|topic|metric|permission|queue|namespace)s?$`)
	// loadedKey matches the keys and variables whose value the usual frameworks import.
	loadedKey = regexp.MustCompile(`^(?:class|\(\)|task|handler\d{3}|[A-Z][A-Z\d_]+)$|_(?:class|factory)$`)
)

// isLoaded reports whether a dotted string is surely there to be imported, although no call that is known to do so is in sight.
// A logger, a metric or a Celery task is often named after a module or a function, and works without it.
func (at position) isLoaded(name dottedName) bool {
	isLong := len(name.parts) >= 3
	isClass := isLong && isCapitalized(name.parts[len(name.parts)-1])
	switch {
	case at.isCompared, at.call.is("getLogger", "get_logger", "reverse", "reverse_lazy", "redirect"), at.call.isAssertion():
		return false
	case isClass:
		return true
	case at.isKey, labelKey.MatchString(at.key), at.key == "" && labelKey.MatchString(at.setting):
		return false
	case name.modules > 0, loadedKey.MatchString(at.key):
		return true
	case at.call.is("append", "insert", "extend"):
		return loadedKey.MatchString(strings.Split(at.call.callee, ".")[1])
	}
	return at.call == nil && (loadedKey.MatchString(at.setting) || isLong && at.setting != "")
}

func (c *call) isAssertion() bool { return c != nil && strings.HasPrefix(lastPart(c.callee), "assert") }

// isFileName reports whether a dotted name is more likely that of a file, as config.json is even if config imports json.
func isFileName(name dottedName) bool {
	extensions := []string{"cfg", "conf", "csv", "db", "env", "html", "ini", "js", "json", "log", "py", "sql", "toml", "txt", "xml", "yaml"}
	return name.modules == 0 && len(name.parts) == 2 && slices.Contains(extensions, name.parts[1])
}
