package narrow

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"shadowlens/internal/python/pyright/outline"
)

// glossary indexes what a set of modules define, by bare name.
type glossary struct {
	definitions map[string][]definition
	// localMembers holds the classes inside functions, by the names of their members.
	localMembers map[string][]*outline.Class
	// unread lists the files that have no outline.
	unread         []string
	infersVariance bool
}

// definition is a part that binds a name, in a module or a class.
type definition struct {
	file    string
	outline *outline.Outline
	index   int
}

func (d definition) part() *outline.Part { return &d.outline.Parts[d.index] }

func newGlossary(modules map[string]*Module) *glossary {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(modules)), func(file string) bool { return modules[file] == nil })
	var outlining errgroup.Group
	outlining.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		outlining.Go(func() error {
			// A panic here would end the process. The outline repeats it below, where the caller can recover.
			defer func() { _ = recover() }()
			modules[file].outline()
			return nil
		})
	}
	_ = outlining.Wait() // none of them fails

	g := &glossary{definitions: map[string][]definition{}, localMembers: map[string][]*outline.Class{}}
	for _, file := range files {
		o := modules[file].outline()
		if o == nil {
			g.unread = append(g.unread, file)
			continue
		}
		g.infersVariance = g.infersVariance || o.InfersVariance
		for i := range o.Classes {
			for _, name := range o.Classes[i].Members {
				g.localMembers[name] = append(g.localMembers[name], &o.Classes[i])
			}
		}
		for i := range o.Parts {
			if o.Parts[i].Kind == outline.Submodule {
				continue
			}
			for _, name := range o.Parts[i].Defines {
				g.definitions[name] = append(g.definitions[name], definition{file, o, i})
			}
		}
	}
	return g
}

// Prepare outlines every module now, which Narrow would otherwise do when it first follows a change out of its file.
// If ctx ends first, what is done is kept.
func (p *Program) Prepare(ctx context.Context) {
	for _, module := range p.Modules() {
		if ctx.Err() != nil {
			return
		}
		module.outline()
	}
	for _, l := range []*layer{p.shared, p.recent} {
		l.glossary()
		l.importers()
	}
}
