package finding

import (
	"sort"
	"strings"
	"sync"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
)

// Revision describes how a patch changes one file that exists both before and after it. It is safe for concurrent use.
type Revision struct {
	OldFile, NewFile fspath.Rel
	lines            *text.LineMap
	// versions is put off until a finding needs it.
	versions func() (before, after *version)
}

// Anchors says where the lines of a source text stand in its structure. A text that does not parse has none.
type Anchors struct {
	Lines []Anchor
	// Owners holds the names of all that the text defines.
	Owners map[string]bool
}

// Anchor describes one line.
type Anchor struct {
	// Owner is the qualified name of the innermost function or class.
	Owner string
	// Lead is the first token of the statement.
	Lead string
}

// AnchorFunc works out the anchors of a source text.
type AnchorFunc func(source string) Anchors

// NewRevision compares two texts of a file. The names differ for a rename.
func NewRevision(oldFile, newFile fspath.Rel, oldText, newText string, anchors AnchorFunc) *Revision {
	r := &Revision{OldFile: oldFile, NewFile: newFile, lines: text.NewLineMap(oldText, newText)}
	r.versions = sync.OnceValues(func() (*version, *version) {
		var oldHunks, newHunks []lineRange
		for _, h := range r.lines.Hunks() {
			oldHunks = append(oldHunks, lineRange{h.OldStart, h.OldLines})
			newHunks = append(newHunks, lineRange{h.NewStart, h.NewLines})
		}
		return newVersion(oldText, oldHunks, anchors(oldText)), newVersion(newText, newHunks, anchors(newText))
	})
	return r
}

func (r *Revision) placeOld(f Finding) placed {
	if r == nil {
		return newPlaced(f, f.File, f.Message)
	}
	p := newPlaced(f, r.NewFile, r.withoutNames(f.Message))
	before, after := r.versions()
	before.describe(&p, after)
	p.line, p.kept = r.lines.Forward(p.line)
	return p
}

func (r *Revision) placeNew(f Finding) placed {
	if r == nil {
		return newPlaced(f, f.File, f.Message)
	}
	p := newPlaced(f, r.NewFile, r.withoutNames(f.Message))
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

// lineRange is one side of a hunk.
type lineRange struct{ start, lines int }

// version is the file on one side of a patch.
type version struct {
	lines   []string
	hunks   []lineRange
	anchors Anchors
	// hunkLeads holds the first tokens of the statements in each hunk.
	hunkLeads map[hunkLead]bool
}

type hunkLead struct {
	hunk int
	lead string
}

func newVersion(source string, hunks []lineRange, anchors Anchors) *version {
	v := &version{lines: text.PythonLines(source), hunks: hunks, anchors: anchors, hunkLeads: map[hunkLead]bool{}}
	if anchors.Lines == nil {
		v.anchors.Lines = make([]Anchor, len(v.lines))
	}
	for i, hunk := range hunks {
		for _, anchor := range v.anchors.Lines[hunk.start : hunk.start+hunk.lines] {
			v.hunkLeads[hunkLead{i, anchor.Lead}] = true
		}
	}
	return v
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
	if owner := v.anchors.Lines[p.line].Owner; other.anchors.Owners[owner] {
		p.owner = owner
	}
	if lead := v.anchors.Lines[p.line].Lead; other.hunkLeads[hunkLead{p.hunk, lead}] {
		p.lead = lead
	}
}
