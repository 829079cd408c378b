package finding

import (
	"crypto/sha256"
	"fmt"
	"index/suffixarray"
	"strings"

	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
)

// version is a changed file on one side of a patch.
type version struct {
	subject     func(Finding) Subject
	statements  []*statement
	definitions []*definition
	byName      map[string]*definition
}

// definition is a function, a class or the top level of a file, without the definitions inside it.
type definition struct {
	name       string
	statements []*statement
	members    []string
	// other is the same definition on the other side of the patch, or nil.
	other *definition

	// These are worked out on first use.
	changed *suffixarray.Index
	uses    map[string]int
	values  map[string]string
}

func newVersion(anchors Anchors) *version {
	v := &version{subject: anchors.Subject, byName: map[string]*definition{}}
	v.definition("")
	for i := range anchors.Statements {
		owner := v.definition(anchors.Statements[i].Owner)
		s := &statement{Statement: &anchors.Statements[i], owner: owner, index: len(owner.statements)}
		s.header = s.neighbor(-1)
		for s.header != nil && (s.header.Depth >= s.Depth || s.header.IsComment) {
			s.header = s.header.header
		}
		owner.statements = append(owner.statements, s)
		v.statements = append(v.statements, s)
	}
	return v
}

// definition returns the definition of a name, and adds it if need be. Those that share a name, as overloads do, are one.
func (v *version) definition(name string) *definition {
	d := v.byName[name]
	if d == nil {
		d = &definition{name: name}
		v.byName[name] = d
		v.definitions = append(v.definitions, d)
		if !d.isTopLevel() {
			parent := v.definition(name[:max(strings.LastIndex(name, "."), 0)])
			parent.members = append(parent.members, d.shortName())
		}
	}
	return d
}

func (d *definition) isTopLevel() bool { return d.name == "" }

func (d *definition) shortName() string { return d.name[strings.LastIndex(d.name, ".")+1:] }

// linkDefinitions finds what becomes of each definition: it stays in its file, or is moved or renamed, or is gone.
// The lists hold the two versions of each file at the same index.
func linkDefinitions(before, after []*version) {
	for i, v := range before {
		for _, d := range v.definitions {
			if same := after[i].byName[d.name]; same != nil {
				d.link(same)
			}
		}
	}
	gone, added := unlinked(before), unlinked(after)
	for _, match := range text.Similar(lists.Map(gone, (*definition).document), lists.Map(added, (*definition).document)) {
		gone[match.Old].link(added[match.New])
	}
	name := func(d *definition) string { return d.name }
	zipGroups(unlinked(before), unlinked(after), name, (*definition).link)
}

func unlinked(versions []*version) (found []*definition) {
	for _, v := range versions {
		for _, d := range v.definitions {
			if d.other == nil {
				found = append(found, d)
			}
		}
	}
	return found
}

func (d *definition) link(after *definition) {
	d.other, after.other = after, d
	align(d.statements, after.statements)
}

// document counts the name as one part, so that a renamed definition keeps all the others.
func (d *definition) document() text.Document {
	name := d.shortName()
	parts := append([]string{name}, d.members...)
	for _, s := range d.statements {
		parts = append(parts, strings.ReplaceAll(s.Text, " "+name+" ", " "))
	}
	return text.Document{Parts: parts, Hints: []string{d.name}}
}

// changedUses counts how often some code occurs in the statements that the patch does not keep. A nil definition has none.
func (d *definition) changedUses(code string) int {
	if d == nil {
		return 0
	}
	if d.changed == nil {
		var changed []byte
		for _, s := range d.statements {
			if !s.kept {
				changed = fmt.Appendf(changed, " %s \n", s.Text)
			}
		}
		d.changed = suffixarray.New(changed)
		d.uses = map[string]int{}
	}
	count, known := d.uses[code]
	if !known {
		count = len(d.changed.Lookup([]byte(" "+code+" "), -1))
		d.uses[code] = count
	}
	return count
}

// maxValue is the length from which a variable's value is replaced by its hash. Values hold values, so they could double with each line.
const maxValue = 500

// expand replaces each variable that the other side lacks with its value.
// So code reads the same when a variable is renamed, extracted or inlined.
func (d *definition) expand(code string) string {
	if d.values == nil {
		d.values = map[string]string{}
		if d.other != nil {
			d.collectValues()
		}
	}
	words := strings.Fields(code)
	for i, word := range words {
		if value, ok := d.values[word]; ok {
			words[i] = value
		}
	}
	return strings.Join(words, " ")
}

func (d *definition) collectValues() {
	for _, b := range bindingsMissingFrom(d.statements, d.other.statements) {
		value := d.expand(b.Value)
		if len(value) > maxValue {
			value = fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
		}
		d.values[b.Name] = value
	}
}

// bindingsMissingFrom returns the first binding of each name that occurs nowhere in the other statements.
func bindingsMissingFrom(statements, others []*statement) (missing []Binding) {
	seen := map[string]bool{}
	for _, s := range others {
		for word := range strings.FieldsSeq(s.Text) {
			seen[word] = true
		}
	}
	for _, s := range statements {
		for _, b := range s.Bindings {
			if !seen[b.Name] {
				seen[b.Name] = true
				missing = append(missing, b)
			}
		}
	}
	return missing
}

// zipGroups groups both lists by a key. Where two groups have the same size, it joins their items in order.
func zipGroups[T any](before, after []T, key func(T) string, join func(before, after T)) {
	sizes := map[string]int{}
	waiting := map[string][]T{}
	for _, item := range before {
		sizes[key(item)]++
	}
	for _, item := range after {
		sizes[key(item)]--
		waiting[key(item)] = append(waiting[key(item)], item)
	}
	for _, item := range before {
		if k := key(item); sizes[k] == 0 {
			join(item, waiting[k][0])
			waiting[k] = waiting[k][1:]
		}
	}
}
