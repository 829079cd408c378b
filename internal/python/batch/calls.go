package batch

import (
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/usage"
	"shadowlens/internal/vfs"
)

// call is what a project adds to the tool's plain command line.
type call struct{ flags, paths []string }

// scriptedCalls returns the calls of the first kind of script in a directory that has any.
// Of several for the same paths it takes the first, since the others try more platforms or versions.
func (t *Tool) scriptedCalls(workspace *vfs.Snapshot, dir fspath.Abs) (calls []call) {
	for found := range usage.Calls(workspace, dir, usage.Tool{Command: []string{string(t.Name), "check"}, Hooks: t.Hooks}) {
		for _, scripted := range found {
			c := t.callOf(scripted, workspace, dir)
			if !slices.ContainsFunc(calls, func(earlier call) bool { return slices.Equal(earlier.paths, c.paths) }) {
				calls = append(calls, c)
			}
		}
		if len(calls) > 0 {
			break
		}
	}
	return calls
}

// callOf keeps a call's paths only if all of them hold sources. Any other word may be a pattern, or the value of an unknown flag.
func (t *Tool) callOf(scripted usage.Call, workspace *vfs.Snapshot, dir fspath.Abs) call {
	flags, paths := scripted.Split(t.ValueFlag)
	isUnknown := func(written string) bool {
		path := dir.Resolve(written)
		return strings.HasPrefix(written, "/") || !workspace.Tree().Has(path) && !workspace.Tree().HasDir(path)
	}
	if slices.ContainsFunc(paths, isUnknown) {
		paths = nil
	}
	return call{flags: slices.DeleteFunc(flags, func(flag string) bool { return !t.KeptFlag.MatchString(flag) }), paths: paths}
}

// callsIn returns how the tool is run in a directory: as the scripts do, or else plainly.
func (t *Tool) callsIn(workspace *vfs.Snapshot, dir fspath.Abs) []call {
	if calls := t.scriptedCalls(workspace, dir); len(calls) > 0 {
		return calls
	}
	return []call{{}}
}
