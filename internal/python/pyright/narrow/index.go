package narrow

import (
	"strings"

	"shadowlens/internal/python/pyright/outline"
)

// nameIndex indexes a set of modules by bare name, so that no question about a name has to visit every module.
type nameIndex struct {
	definitions map[string][]*definition
	// members lists, by member and then by base, the files in which a class with that base has that member.
	// A base that is computed has the name outline.AnyName.
	members map[string]map[string][]*source
	// abstract lists, by name, the files that have a method which may be abstract.
	abstract map[string][]*source
	// inferredUses lists, by name, the files that mention it in a call-site inferred function.
	inferredUses map[string][]*source
	// unparsed lists the files with a syntax error.
	unparsed []*source
}

// source is one text of a file. The index may list texts that a later change has replaced.
type source struct {
	file   string
	module *Module
}

// definition is a part that binds a name, in a module or a class.
// It also stands for the parts of other files that have the same definitionKey.
type definition struct {
	*outline.Part
	outline *outline.Outline
	// uses holds the last name of each dotted name that the part mentions.
	uses    []string
	sources []*source
}

// definitionKey holds all that the resolver reads of a definition. A thousand imports of one name thus cost it one step.
type definitionKey struct {
	name, returns, uses      string
	importedName, topPackage string
	kind                     outline.Kind
	traits                   outline.Trait
	global                   bool
	// header is set for a class, which is never merged with another.
	header *outline.Part
}

func keyOf(name string, p *outline.Part, uses []string) definitionKey {
	key := definitionKey{name: name, returns: p.Returns, uses: strings.Join(uses, " "), kind: p.Kind, traits: p.Traits, global: p.Global}
	if p.Kind == outline.ClassHeader {
		key.header = p
	}
	if b := p.Binding; b != nil {
		key.importedName = b.Name
		if b.Level == 0 {
			key.topPackage = b.Module[0]
		}
	}
	return key
}

func newNameIndex(modules map[string]*Module) *nameIndex {
	x := &nameIndex{
		definitions: map[string][]*definition{}, members: map[string]map[string][]*source{},
		abstract: map[string][]*source{}, inferredUses: map[string][]*source{},
	}
	merged := map[definitionKey]*definition{}
	for file, module := range modules {
		s := &source{file, module}
		if o := module.outline(); o == nil {
			x.unparsed = append(x.unparsed, s)
		} else {
			x.add(s, o, merged)
		}
	}
	return x
}

func (x *nameIndex) add(s *source, o *outline.Outline, merged map[definitionKey]*definition) {
	uses := make([][]string, len(o.Parts))
	for _, m := range o.Mentions {
		if m.Is(outline.LastInChain) {
			uses[m.Part] = append(uses[m.Part], m.Name)
		}
		if o.Parts[m.Part].Is(outline.CallSiteInferred) {
			addSource(x.inferredUses, m.Name, s)
		}
	}
	for i := range o.Classes {
		for _, name := range o.Classes[i].Members {
			x.addMember(s, &o.Classes[i], name)
		}
	}
	for i := range o.Parts {
		p := &o.Parts[i]
		if p.Kind == outline.Submodule {
			continue
		}
		for _, name := range p.Defines {
			if !p.Global {
				x.addMember(s, &o.Classes[p.Class], name)
			}
			if p.Is(outline.Abstract) && !p.Global {
				addSource(x.abstract, name, s)
			}
			key := keyOf(name, p, uses[i])
			d := merged[key]
			if d == nil {
				d = &definition{Part: p, outline: o, uses: uses[i]}
				merged[key] = d
				x.definitions[name] = append(x.definitions[name], d)
			}
			d.sources = append(d.sources, s)
		}
	}
}

func (x *nameIndex) addMember(s *source, class *outline.Class, member string) {
	if x.members[member] == nil {
		x.members[member] = map[string][]*source{}
	}
	for _, base := range class.Bases {
		addSource(x.members[member], base.Name, s)
	}
	if class.HasDynamicBase {
		addSource(x.members[member], outline.AnyName, s)
	}
}

func addSource(index map[string][]*source, key string, s *source) {
	if list := index[key]; len(list) == 0 || list[len(list)-1] != s {
		index[key] = append(list, s)
	}
}
