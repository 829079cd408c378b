package bench

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// edit gives a file new text. An empty text deletes it.
type edit struct{ kind, path, text string }

func pathsOf(edits []edit) []string { return lists.Map(edits, func(e edit) string { return e.path }) }

// The kinds of edit.
const (
	upstreamHunk  = "upstream hunk"
	upstreamFile  = "upstream file"
	rename        = "rename"
	newParameter  = "new parameter"
	newReturn     = "new return"
	deletedModule = "deleted module"
	wideChange    = "wide change"
	localEdit     = "local edit"
)

// kindOf returns the kind of a replay's nth edit. Six in ten are changes that the package's authors made.
func kindOf(n int) string {
	kinds := []string{upstreamHunk, rename, upstreamFile, newParameter, upstreamHunk, newReturn, upstreamHunk, deletedModule, upstreamFile, upstreamHunk}
	return kinds[n%len(kinds)]
}

// author makes seeded edits.
type author struct {
	random *rand.Rand
	// later is the release from which upstream changes are taken.
	later tree
	made  map[edit]bool
}

func newAuthor(later tree) *author {
	return &author{random: rand.New(rand.NewPCG(*seed, 0)), later: later, made: map[edit]bool{}}
}

// next returns an edit of files that parses, and that was not made before.
// Once a kind has run out, as deleted modules do in a small package, a local edit stands in for it.
func (a *author) next(tb testing.TB, files tree, kind string) edit {
	tb.Helper()
	const attempts = 500
	for _, kind := range []string{kind, localEdit} {
		propose := a.mutation
		if kind == upstreamHunk || kind == upstreamFile {
			propose = a.upstream
		}
		for range attempts {
			path, content, ok := propose(files, kind)
			// Without its kind, since a file's only hunk is also the whole file.
			if key := (edit{path: path, text: content}); ok && !a.made[key] {
				if _, err := syntax.Parse(content); err == nil {
					a.made[key] = true
					return edit{kind, path, content}
				}
			}
		}
	}
	tb.Fatal("the package allows no more edits: lower -edits")
	return edit{}
}

func pick[T any](a *author, items []T) T { return items[a.random.IntN(len(items))] }

// differing returns, in order, the files that the later release changes, adds or deletes.
func (a *author) differing(files tree) []string {
	both := maps.Clone(files)
	maps.Copy(both, a.later)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool {
		old, had := files[path]
		later, has := a.later[path]
		return old == later || had && old == "" || has && later == "" // an edit cannot tell an empty file from none
	})
}

// wide takes three to five files whole from the later release. They are neighbors, as a commit's files tend to be.
func (a *author) wide(tb testing.TB, files tree) []edit {
	tb.Helper()
	paths := a.differing(files)
	size := 3 + a.random.IntN(3)
	if len(paths) < size {
		tb.Fatal("the package allows no more wide changes: lower -edits")
	}
	start := a.random.IntN(len(paths) - size + 1)
	return lists.Map(paths[start:start+size], func(path string) edit { return edit{wideChange, path, a.later[path]} })
}

// upstream takes a file, or one hunk of it, from the later release.
func (a *author) upstream(files tree, kind string) (path, content string, ok bool) {
	paths := a.differing(files)
	if len(paths) == 0 {
		return "", "", false
	}
	path = pick(a, paths)
	if kind == upstreamFile || files[path] == "" || a.later[path] == "" {
		return path, a.later[path], kind == upstreamFile
	}
	oldLines, newLines := text.Lines(files[path]), text.Lines(a.later[path])
	group := pick(a, groups(oldLines, newLines))
	first, last := group[0], group[len(group)-1]
	lines := slices.Concat(oldLines[:first.OldStart], newLines[first.NewStart:last.NewStart+last.NewLines], oldLines[last.OldStart+last.OldLines:])
	return path, strings.Join(lines, ""), true
}

// mutation changes one function. Except in a local edit, it is one whose name another file calls.
func (a *author) mutation(files tree, kind string) (path, content string, ok bool) {
	path = pick(a, slices.Sorted(maps.Keys(files)))
	source := files[path]
	all := functions(source)
	if len(all) == 0 {
		return "", "", false
	}
	def := pick(a, all)
	if kind != localEdit && !calledElsewhere(files, path, def.Name) {
		return "", "", false
	}
	insert := func(at int, addition string) string { return source[:at] + addition + source[at:] }
	name := slices.IndexFunc(def.Tokens, func(t syntax.Token) bool { return t.Is("def") }) + 1
	switch kind {
	case deletedModule:
		return path, "", true
	case rename:
		return path, insert(def.Tokens[name].End(), "_anew"), true
	case newParameter:
		// After a default or **kwargs this does not parse or is an error in the def itself, so such functions are passed over.
		end := len(def.Tokens) - 2
		if def.Returns != nil {
			end -= len(def.Returns) + 1
		}
		if def.Has("=") || def.Has("**") {
			return "", "", false
		}
		addition, last := "added: int", def.Tokens[end-1]
		if !last.Is("(") && !last.Is(",") {
			addition = ", " + addition
		}
		return path, insert(last.End(), addition), true
	}

	// The new statement goes before the last one, which must start a line and be no docstring or continuing clause.
	last := def.Body[len(def.Body)-1]
	indent := source[strings.LastIndexByte(source[:last.Span.Start], '\n')+1 : last.Span.Start]
	if strings.TrimSpace(indent) != "" || last.Tokens[0].Kind == syntax.String ||
		slices.Contains([]string{"elif", "else", "except", "finally"}, last.Keyword) {
		return "", "", false
	}
	if kind == newReturn {
		return path, insert(last.Span.Start, "if hash(__name__):\n"+indent+"    return None\n"+indent), true
	}
	return path, insert(last.Span.Start, "print(len(404))\n"+indent), true
}

// functions returns the functions and methods of a module, but for the special methods.
func functions(source string) (found []*syntax.Statement) {
	file, err := syntax.Parse(source)
	if err != nil {
		return nil
	}
	for s := range syntax.Walk(file.Body, func(s *syntax.Statement) bool { return s.Keyword != "def" }) {
		if s.Keyword == "def" && !strings.HasPrefix(s.Name, "__") {
			found = append(found, s)
		}
	}
	return found
}

func calledElsewhere(files tree, path, name string) bool {
	for other, content := range files {
		if other != path && strings.Contains(content, name+"(") {
			return true
		}
	}
	return false
}
