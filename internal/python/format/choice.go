package format

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/tomlfile"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

const pyproject = "pyproject.toml"

// formatter describes the signs that a project uses a formatter.
type formatter struct {
	name finding.Source
	tool usage.Tool
	// switches and valued are its options that bear on the result, without a value and with one.
	switches, valued []string
	// hasSettings reports whether a directory's own files configure it.
	hasSettings func(workspace *vfs.Snapshot, dir fspath.Abs) bool
}

// use is how a project uses a formatter.
type use struct {
	covers  func(fspath.Abs) bool
	options []string
}

// useIn goes by what the project runs and, if it evidently runs no formatter, by its settings.
// A project that has gone over to ruff often keeps its settings for black, so those count last.
func (f formatter) useIn(workspace *vfs.Snapshot) (use, bool) {
	if runs := usage.Runs(workspace, f.tool); len(runs) > 0 {
		u := use{covers: func(path fspath.Abs) bool {
			return slices.ContainsFunc(runs, func(run usage.Run) bool { return run.Covers(path) })
		}}
		for _, run := range runs {
			if len(u.options) == 0 {
				u.options = f.optionsAmong(run.Args)
			}
		}
		return u, true
	}
	dirs := f.configured(workspace)
	rival := ruffFormatter()
	if f.name == rival.name {
		rival = blackFormatter()
	}
	if len(dirs) == 0 || len(usage.Runs(workspace, rival.tool)) > 0 {
		return use{}, false
	}
	if f.name == blackName {
		superseded := rival.configured(workspace)
		dirs = slices.DeleteFunc(dirs, func(dir fspath.Abs) bool { return slices.Contains(superseded, dir) })
	}
	return use{covers: func(path fspath.Abs) bool {
		return slices.ContainsFunc(dirs, func(dir fspath.Abs) bool { return dir.Contains(path) })
	}}, len(dirs) > 0
}

// configured returns the directories that have settings for the formatter: in the workspace, and above it in its repository.
func (f formatter) configured(workspace *vfs.Snapshot) []fspath.Abs {
	dirs := upToTop(workspace.Root(), workspace.Root())
	for _, path := range workspace.Configs() {
		if path.Ext() == ".toml" {
			dirs = append(dirs, path.Dir())
		}
	}
	return slices.DeleteFunc(lists.Union(dirs), func(dir fspath.Abs) bool { return !f.hasSettings(workspace, dir) })
}

// upToTop returns a directory of a workspace and those above it, up to the top of its repository or else to its root.
func upToTop(dir, root fspath.Abs) (dirs []fspath.Abs) {
	top, ok := project.GitTop(root)
	if !ok {
		top = root
	}
	for above := range dir.Ancestors() {
		if top.Contains(above) {
			dirs = append(dirs, above)
		}
	}
	return dirs
}

// optionsAmong picks the options that bear on the result. Nothing else of a project's command line reaches the formatter.
func (f formatter) optionsAmong(args []string) (options []string) {
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		if short := arg[:min(len(arg), 2)]; !hasValue && short != arg && slices.Contains(f.valued, short) {
			name, value = short, arg[2:] // as in -l100
		}
		isPlain := value != "" && !strings.HasPrefix(value, "-") && !strings.HasPrefix(value, "$") && !strings.HasPrefix(value, "{")
		if slices.Contains(f.switches, arg) {
			options = append(options, arg)
		} else if slices.Contains(f.valued, name) && isPlain {
			options = append(options, name, value)
		}
	}
	return options
}

// table is TOML on its way to a formatter. It stays untyped because every key must get through, known or not.
type table = tomlfile.Table

// tableAt returns the table under some keys of a TOML file, or nil. Other checkers report a file that does not parse.
func tableAt(workspace *vfs.Snapshot, path fspath.Abs, keys ...string) table {
	file, err := workspace.File(path)
	if err != nil || len(keys) > 0 && !strings.Contains(file.Content, keys[len(keys)-1]) {
		return nil
	}
	return tomlfile.Parse(file.Content).Table(keys...)
}
