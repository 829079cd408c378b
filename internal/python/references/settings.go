package references

import (
	"regexp"
	"strings"

	"shadowlens/internal/python/syntax"
)

var (
	anyDotted = regexp.MustCompile(dottedPattern)
	// entryPointSection matches the headings under which pyproject.toml and setup.cfg list entry points.
	entryPointSection = regexp.MustCompile(
		`^\[\s*(?:project\.(?:scripts|gui-scripts|entry-points)|tool\.poetry\.(?:scripts|plugins)|options\.entry_points)\b`)
	// entryPoint matches a line of such a section, or of a string in setup.py, up to the name.
	entryPoint = regexp.MustCompile(`^\s*\w?["']*[\w.-]+["']?\s*=\s*["']?$`)
	// loadingText matches what stands before a name that a tool imports: a key of its settings, or an option of its command.
	loadingText = regexp.MustCompile(`(?i)(?:` +
		`(?:\bclass|\(\)|_factory|\battr|\bplugins|settings_module|--settings|flask_app)["']?\s*[:= ]\s*\[?["']?` +
		`|ext://|\bpython[\d.]* +-m +|\bcelery +(?:-A|--app)[ =]+)$`)
)

// referencesInText returns the dotted names on those lines of a text that have one of the words.
// Only in a file of settings or commands is any of them more than a mention.
func referencesInText(source string, words []string, isSettings bool) (list []reference) {
	inEntryPoints := false
	for line := range linesOf(source, 1, 0) {
		trimmed := strings.TrimSpace(line.text)
		if strings.HasPrefix(line.text, "[") {
			inEntryPoints = entryPointSection.MatchString(trimmed)
		}
		if !hasAnyWord(line.text, words) {
			continue
		}
		for _, ref := range line.dottedNames() {
			before := line.before(ref)
			isComment := strings.HasPrefix(trimmed, ";") || strings.HasPrefix(trimmed, "#") || strings.Contains(before, " #")
			switch {
			case !isSettings, isComment, strings.Contains(before, "chown"):
			case inEntryPoints && (entryPoint.MatchString(before) || ref.name.modules > 0):
				ref.kind = byEntryPoint
			case ref.name.modules > 0, loadingText.MatchString(before):
				ref.kind = byString
			}
			if ref.kind != byMention || len(ref.name.parts) > 1 && !isFileName(ref.name) {
				list = append(list, ref)
			}
		}
	}
	return list
}

// entryPointsIn returns the entry points in a string of a setup.py, as in "tool = package.cli:main".
func entryPointsIn(literal syntax.Token) (list []reference) {
	for line := range linesOf(literal.Text, literal.Line, literal.Offset) {
		for _, ref := range line.dottedNames() {
			if entryPoint.MatchString(line.before(ref)) {
				ref.kind = byEntryPoint
				list = append(list, ref)
			}
		}
	}
	return list
}

// dottedNames returns a mention for each name on the line that is not part of a path, an address or a longer word.
func (l line) dottedNames() (list []reference) {
	for _, span := range anyDotted.FindAllStringIndex(l.text, -1) {
		before, after := l.text[:span[0]], l.text[span[1]:]
		isJoined := strings.TrimRight(before, "/-.$@") != before && !strings.HasSuffix(before, "ext://") ||
			strings.TrimLeft(after, "/-") != after
		if name, ok := parseDotted(l.text[span[0]:span[1]]); ok && !isJoined {
			list = append(list, reference{
				kind: byMention, name: name, marks: []mark{l.mark(span[0], span[1])}, lines: lineRange{l.number, l.number},
			})
		}
	}
	return list
}

// before returns what stands on the line before a reference.
func (l line) before(ref reference) string { return l.text[:ref.marks[0].start-l.offset] }
