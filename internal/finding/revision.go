package finding

import (
	"sort"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/python/syntax"
)

// Revision describes how a patch changes one file that exists both before and after it. It is safe for concurrent use.
type Revision struct {
	OldFile, NewFile fspath.Rel
	lines            *text.LineMap
	// versions is put off until a finding needs it.
	versions func() (before, after *version)
}

// NewRevision compares two texts of a file. The names differ for a rename.
func NewRevision(oldFile, newFile fspath.Rel, oldText, newText string) *Revision {
	r := &Revision{OldFile: oldFile, NewFile: newFile, lines: text.NewLineMap(oldText, newText)}
	r.versions = sync.OnceValues(func() (*version, *version) {
		var oldRuns, newRuns []run
		for _, h := range r.lines.Hunks() {
			oldRuns, newRuns = append(oldRuns, run{h.OldStart, h.OldLines}), append(newRuns, run{h.NewStart, h.NewLines})
		}
		return newVersion(oldText, oldRuns), newVersion(newText, newRuns)
	})
	return r
}

func (r *Revision) placeOld(f Finding) placed {
	if r == nil {
		return newPlaced(f, string(f.File), f.Message)
	}
	p := newPlaced(f, string(r.NewFile), r.withoutNames(f.Message))
	before, after := r.versions()
	before.describe(&p, after)
	p.line, p.kept = r.lines.Forward(p.line)
	return p
}

func (r *Revision) placeNew(f Finding) placed {
	if r == nil {
		return newPlaced(f, string(f.File), f.Message)
	}
	p := newPlaced(f, string(r.NewFile), r.withoutNames(f.Message))
	before, after := r.versions()
	after.describe(&p, before)
	_, p.kept = r.lines.Backward(p.line)
	return p
}

// withoutNames hides the file's own path, which some messages quote and a rename changes.
func (r *Revision) withoutNames(message string) string {
	if r.OldFile == r.NewFile {
		return message
	}
	return strings.NewReplacer(string(r.OldFile), "FILE", string(r.NewFile), "FILE").Replace(message)
}

// run is one side of a hunk.
type run struct{ start, lines int }

// version is the file on one side of a patch.
type version struct {
	lines []string
	hunks []run
	// owners holds, by line, the qualified name of the innermost def or class, and leads the first token of the statement.
	// They stay empty if the text does not parse.
	owners, leads []string
	defines       map[string]bool
	hunkLeads     map[hunkLead]bool
}

type hunkLead struct {
	hunk int
	lead string
}

func newVersion(source string, hunks []run) *version {
	v := &version{lines: text.PythonLines(source), hunks: hunks, defines: map[string]bool{}, hunkLeads: map[hunkLead]bool{}}
	v.owners, v.leads = make([]string, len(v.lines)), make([]string, len(v.lines))
	if file, err := syntax.Parse(source); err == nil {
		v.outline(file.Body, "module")
	}
	for i, hunk := range hunks {
		for _, lead := range v.leads[hunk.start : hunk.start+hunk.lines] {
			v.hunkLeads[hunkLead{i, lead}] = true
		}
	}
	return v
}

func (v *version) outline(body []*syntax.Statement, owner string) {
	for _, s := range body {
		inner := owner
		if s.Keyword == "def" || s.Keyword == "class" {
			inner = owner + "." + s.Name
		}
		v.defines[inner] = true
		for line := s.Span.FirstLine - 1; line < min(s.Tokens[len(s.Tokens)-1].Line, len(v.lines)); line++ {
			v.owners[line], v.leads[line] = inner, s.Tokens[0].Text
		}
		v.outline(s.Body, inner)
	}
}

// describe fills in a finding's surroundings. An owner or lead that the other side lacks is left empty,
// so that all which the patch renames, adds or removes look alike.
func (v *version) describe(p *placed, other *version) {
	if p.line < 0 || p.line >= len(v.lines) {
		return
	}
	p.text = strings.TrimSpace(v.lines[p.line])
	if line := []rune(v.lines[p.line]); p.Range.EndLine == p.Range.StartLine {
		end := min(max(p.Range.EndColumn-1, 0), len(line))
		p.marked = string(line[min(max(p.Range.StartColumn-1, 0), end):end])
	}
	i := sort.Search(len(v.hunks), func(i int) bool { return v.hunks[i].start+v.hunks[i].lines > p.line })
	if i < len(v.hunks) && v.hunks[i].start < max(p.Range.StartLine, p.Range.EndLine) {
		p.hunk = i
	}
	if owner := v.owners[p.line]; other.defines[owner] {
		p.owner = owner
	}
	if lead := v.leads[p.line]; other.hunkLeads[hunkLead{p.hunk, lead}] {
		p.lead = lead
	}
}
