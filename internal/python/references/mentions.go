package references

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/symbols"
	"shadowlens/internal/python/syntax"
)

// These bound the mentions in an answer. The last one of a name counts those that are left out.
const (
	maxMentions       = 6
	maxMentionsOfName = 3
)

// mention is a line that has a removed name, and may or may not mean it.
type mention struct {
	file textFile
	at   mark
	// word is what the line has, and removed the whole name of what it may mean.
	word, removed string
}

// addMention leaves out a line that the patch writes, which may well say that the name is gone.
func (s *search) addMention(file textFile, at mark, word, removed string) {
	if s.isKept(file.path, at.line) {
		s.mentions = append(s.mentions, mention{file, at, word, removed})
	}
}

// removedDefinitions returns the names that the patch takes from the table of a module, apart from what that only imported.
func (s *search) removedDefinitions(path fspath.Abs) []string {
	old, current := s.outlines.of(s.job.Before.Tree().File(path)), s.outlines.of(s.job.After.Tree().File(path))
	if current.file == nil {
		return nil
	}
	return slices.DeleteFunc(symbols.Compare(old.table, current.table).Removed, func(name string) bool {
		return !slices.ContainsFunc(old.table[name].Statements, func(s *syntax.Statement) bool { return !s.IsImport() })
	})
}

// removesDefinition reports whether the patch removes anything of which a template or a document could speak.
func (s *search) removesDefinition() bool {
	return slices.ContainsFunc(s.job.Touched(isModule), func(path fspath.Abs) bool {
		return path.Base() == packageFile || !s.job.After.Tree().Has(path) || len(s.removedDefinitions(path)) > 0
	})
}

// distinctiveNames returns the removed names whose mere mention means something, each with its name in its module's table.
// That leaves out a common word, and a name that is still defined somewhere or inherited.
func (s *search) distinctiveNames() map[string]string {
	names := map[string]string{}
	for _, path := range s.job.Touched(isModule) {
		for _, removed := range s.removedDefinitions(path) {
			word := lastPart(removed)
			if !isDistinctive(word) || isNamedAfterString(s.before.outlineOf(path).table[removed], word) {
				continue
			}
			if now, _ := s.after.resolve(path, dottedName{level: ownScope, parts: strings.Split(removed, ".")}); now.state != found {
				names[word] = removed
			}
		}
	}
	for path, file := range s.job.After.Tree().Files() {
		if len(names) == 0 {
			break
		}
		if !isModule(path) || isMigration(path) || len(wordsIn(file.Content, names)) == 0 {
			continue
		}
		for name, symbol := range s.outlines.of(file).table {
			if !symbol.Statements[0].IsImport() {
				delete(names, lastPart(name))
			}
		}
	}
	return names
}

// isNamedAfterString reports whether a symbol only repeats a name that lives elsewhere, as in PORT = os.getenv("PORT").
func isNamedAfterString(symbol symbols.Symbol, name string) bool {
	return slices.Contains(stringsIn(symbol.Statements[0].Tokens), name)
}

// isMigration reports whether a file records the past of a database, and so rightly keeps old names.
func isMigration(path fspath.Abs) bool { return isListed(" migrations versions ", path.Dir().Base()) }

// compound matches a name of several words, in snake case or camel case.
var compound = regexp.MustCompile(`[^_]_+[^_]|[a-z][A-Z]|[A-Z]{2}[a-z]`)

func isDistinctive(name string) bool {
	const shortest = 5
	return len(name) >= shortest && !isDunder(name) && !isListed(commonNames, strings.ToLower(strings.Trim(name, "_")))
}

// commonNames are those that libraries, and the data that a template is given, have too.
const commonNames = "" +
	" action active address amount apply build check class clean clear client close color config content context count create created " +
	" created_at data date default delete description email enabled error errors event execute field fields file_name filename files " +
	" filter first first_name format group groups handle handler header headers height helper image index input is_active is_valid items " +
	" label last_name length level limit logger login logout lower message messages method model name number object objects options " +
	" order output owner params parent parse password price process query render request reset response result results settings setup " +
	" source start state status style target timeout title to_dict token total update updated updated_at upper user_id username users " +
	" validate value values version width write "

// mentionStrings finds the Python strings that are a removed name and nothing more, as in getattr(book, "shelf_label").
func (s *search) mentionStrings(removed map[string]string) {
	if len(removed) == 0 {
		return
	}
	for path, file := range s.job.After.Tree().Files() {
		if !isModule(path) || isMigration(path) || len(wordsIn(file.Content, removed)) == 0 || !s.files.isSearched(path) {
			continue
		}
		o := s.outlines.of(file)
		if o.file == nil {
			continue
		}
		for i, t := range o.file.Tokens {
			if t.Kind != syntax.String || isKey(o.file.Tokens, i) {
				continue
			}
			if word := t.Unquoted(); removed[word] != "" && compound.MatchString(word) {
				s.addMention(textFile{path, settings, o.source}, markOfToken(t), word, removed[word])
			}
		}
	}
}

// isKey reports whether a token is used as the key of a dictionary, which lives on without the name that it was called after.
func isKey(tokens []syntax.Token, i int) bool {
	next := tokens[i+1]
	isSubscript := i >= 2 && tokens[i-1].Is("[") && next.Is("]") && (tokens[i-2].Kind == syntax.Name || tokens[i-2].Is("]"))
	return isSubscript || next.IsAny(":", "in", "not")
}

// attributeInTemplate matches the start of a line up to an attribute within {{ }} or {% %}.
var attributeInTemplate = regexp.MustCompile(`\{[{%][^}]*\.$`)

// mentionWords finds the removed names in a text. A single word counts only where a template takes it from an object.
func (s *search) mentionWords(file textFile, words []string, removed map[string]string) {
	for _, word := range words {
		if removed[word] == "" {
			continue
		}
		isCompound := compound.MatchString(word)
		for line := range linesOf(file.source, 1, 0) {
			for start := range occurrences(line.text, word) {
				before := line.text[:start]
				isInPath := strings.HasSuffix(before, "/")
				if isCompound && !isInPath || file.kind == template && attributeInTemplate.MatchString(before) {
					s.addMention(file, line.mark(start, start+len(word)), word, removed[word])
				}
			}
		}
	}
}

// chosenMentions returns a few mentions of each name, and none on a line that has a broken reference.
func (s *search) chosenMentions() (chosen []fault) {
	byWord := s.mentionsByWord()
	words := slices.SortedFunc(maps.Keys(byWord), func(a, b string) int {
		return cmp.Or(cmp.Compare(byWord[a][0].file.kind, byWord[b][0].file.kind), cmp.Compare(a, b))
	})
	words = words[:min(len(words), maxMentions)]
	for _, word := range words {
		all := byWord[word]
		shown := all[:min(len(all), maxMentionsOfName, maxMentions/len(words))]
		for _, m := range shown {
			chosen = append(chosen, fault{
				Finding: finding.Finding{
					Source: Name, Severity: finding.Info, Code: string(byMention),
					Message: fmt.Sprintf("This line may still mean %q, which the patch removes", m.removed),
					File:    s.job.After.Rel(m.file.path), Range: m.at.rangeIn(m.file.source),
				},
				word: word, lines: lineRange{m.at.line, m.at.line},
			})
		}
		if more := len(all) - len(shown); more > 0 {
			chosen[len(chosen)-1].Message += fmt.Sprintf("; %q is on %s", word, text.Counted(more, "more line"))
		}
	}
	return chosen
}

// mentionsByWord returns one mention for each line, those in templates first.
func (s *search) mentionsByWord() map[string][]mention {
	type wordOnLine struct {
		file fspath.Rel
		line int
		word string
	}
	taken := map[wordOnLine]bool{}
	for _, f := range s.faults {
		taken[wordOnLine{f.File, f.Range.StartLine, f.word}] = true
	}
	slices.SortStableFunc(s.mentions, func(a, b mention) int {
		return cmp.Or(cmp.Compare(a.file.kind, b.file.kind), cmp.Compare(a.file.path, b.file.path), cmp.Compare(a.at.start, b.at.start))
	})
	byWord := map[string][]mention{}
	for _, m := range s.mentions {
		if key := (wordOnLine{s.job.After.Rel(m.file.path), m.at.line, m.word}); !taken[key] {
			taken[key] = true
			byWord[m.word] = append(byWord[m.word], m)
		}
	}
	return byWord
}
