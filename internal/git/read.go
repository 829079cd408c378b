package git

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/patch"
)

// Read returns differences, of which none is opaque, as changes. It lists apart the files that are over limit bytes on either side.
func (r Repository) Read(ctx context.Context, found []Difference, limit int) (changes []patch.Change, oversized []fspath.Rel, err error) {
	stored, err := r.readObjects(ctx, found, limit)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range found {
		c := patch.Change{OldExecutable: d.old.mode == modeExecutable, NewExecutable: d.new.mode == modeExecutable}
		oldFits, newFits := true, true
		if d.old.isFile() {
			c.OldPath = d.Path
			c.Old, oldFits = stored[d.old.object]
		}
		switch {
		case d.skipsNew && d.new.isFile():
			c.NewPath = d.Path
		case d.new.object != "":
			c.NewPath = d.Path
			c.New, newFits = stored[d.new.object]
		case d.new.isFile():
			c.NewPath = d.Path
			if c.New, _, err = osutil.ReadNoFollow(r.Top.Join(d.Path), int64(limit)); err != nil {
				return nil, nil, err
			}
			newFits = len(c.New) <= limit
		}
		if oldFits && newFits {
			changes = append(changes, c)
		} else {
			oversized = append(oversized, d.Path)
		}
	}
	return changes, oversized, nil
}

// readObjects returns the contents of the differences' objects, by name, apart from those over limit bytes.
func (r Repository) readObjects(ctx context.Context, found []Difference, limit int) (map[string][]byte, error) {
	paths := map[string]fspath.Rel{}
	for _, d := range found {
		paths[d.old.object] = d.Path
		paths[d.new.object] = d.Path
	}
	delete(paths, "")
	headers, err := r.run(ctx, strings.Join(slices.Collect(maps.Keys(paths)), "\n"), "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	var names []string
	sizes := map[string]int{}
	for header := range strings.Lines(headers) {
		var name string
		var size int
		if _, err := fmt.Sscanf(header, "%s blob %d", &name, &size); err != nil {
			return nil, fmt.Errorf("the repository lacks a version of %s; a partial clone has to fetch it first", paths[name])
		}
		if size <= limit {
			names = append(names, name)
			sizes[name] = size
		}
	}

	output, err := r.run(ctx, strings.Join(names, "\n"), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	contents := map[string][]byte{}
	for _, name := range names {
		_, output, _ = strings.Cut(output, "\n")
		contents[name] = []byte(output[:sizes[name]])
		output = output[sizes[name]+len("\n"):]
	}
	return contents, nil
}
