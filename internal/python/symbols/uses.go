package symbols

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/imports"
	"shadowlens/internal/python/syntax"
	"shadowlens/internal/vfs"
)

// Uses finds the code that names something which a patch removes or gives another signature. Names are matched bare.
// The zero value knows of no change. It is not safe for concurrent use.
type Uses struct {
	names  map[string]bool
	parsed map[*vfs.File]*syntax.File
	// These keep the answers, since a line or a statement may have any number of findings.
	holders              map[lineInFile][]*syntax.Statement
	inStatement, inBlock map[*syntax.Statement]bool
}

type lineInFile struct {
	file *vfs.File
	line int
}

// Add takes in the change to one module. A version that does not exist is nil.
func (u *Uses) Add(path fspath.Abs, before, after *vfs.File) {
	if before == nil {
		return
	}
	if u.names == nil {
		u.names = map[string]bool{}
		u.parsed = map[*vfs.File]*syntax.File{}
		u.holders = map[lineInFile][]*syntax.Statement{}
	}
	u.inStatement = map[*syntax.Statement]bool{}
	u.inBlock = map[*syntax.Statement]bool{}
	old, _ := Read(source(before)) // a module with a syntax error offers nothing
	current, _ := Read(source(after))
	d := Compare(old, current)
	if after == nil {
		u.names[imports.ModuleName(string(path))] = true
	}
	for _, name := range slices.Concat(d.Removed, d.Altered) {
		u.names[name[strings.LastIndex(name, ".")+1:]] = true
	}
	// A dunder, or a field of a dataclass, is used by naming its class.
	for _, name := range slices.Concat(d.Removed, d.Altered, d.Added) {
		parts := strings.Split(name, ".")
		if len(parts) < 2 || old[strings.Join(parts[:len(parts)-1], ".")].Statements == nil {
			continue
		}
		if strings.HasPrefix(parts[len(parts)-1], "__") || isAnnotated(old[name]) || isAnnotated(current[name]) {
			u.names[parts[len(parts)-2]] = true
		}
	}
}

func isAnnotated(s Symbol) bool { return s.Signature != "" && !s.Statements[0].IsDefinition() }

func source(file *vfs.File) string {
	if file == nil {
		return ""
	}
	return text.Source([]byte(file.Content))
}

// IsEmpty reports whether the patch removes and alters nothing.
func (u *Uses) IsEmpty() bool { return len(u.names) == 0 }

// Has reports whether the patch removes or alters something of that name.
func (u *Uses) Has(name string) bool { return u.names[name] }

// InStatement reports whether the statement on a line of a file has one of the names.
func (u *Uses) InStatement(file *vfs.File, line int) bool {
	around := u.around(file, line)
	return len(around) == 0 || u.areIn(around[len(around)-1])
}

// InFunction is InStatement for the outermost function that holds the line or, if there is none, for the outermost statement.
func (u *Uses) InFunction(file *vfs.File, line int) bool {
	around := u.around(file, line)
	if len(around) == 0 {
		return true
	}
	outermost := max(0, slices.IndexFunc(around, func(s *syntax.Statement) bool { return s.Keyword == "def" }))
	block := around[outermost]
	if _, known := u.inBlock[block]; !known {
		all := syntax.All([]*syntax.Statement{block})
		u.inBlock[block] = slices.ContainsFunc(slices.Collect(all), u.areIn)
	}
	return u.inBlock[block]
}

func (u *Uses) areIn(s *syntax.Statement) bool {
	if _, known := u.inStatement[s]; !known {
		u.inStatement[s] = slices.ContainsFunc(append(slices.Concat(s.Decorators...), s.Tokens...), func(t syntax.Token) bool {
			return t.Kind == syntax.Name && u.names[t.Identifier()]
		})
	}
	return u.inStatement[s]
}

// around returns the statements that hold a line, the outermost first. There are none in a file with a syntax error.
func (u *Uses) around(file *vfs.File, line int) (list []*syntax.Statement) {
	if list, known := u.holders[lineInFile{file, line}]; known {
		return list
	}
	parsed, known := u.parsed[file]
	if !known {
		parsed, _ = syntax.Parse(source(file))
		u.parsed[file] = parsed
	}
	if parsed == nil {
		return nil
	}
	holds := func(s *syntax.Statement) bool { return s.Span.FirstLine <= line && line <= s.Span.LastLine }
	for s := range syntax.Walk(parsed.Body, holds) {
		if holds(s) {
			list = append(list, s)
		}
	}
	u.holders[lineInFile{file, line}] = list
	return list
}
