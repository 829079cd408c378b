package patch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"shadowlens/internal/base/lists"
)

// Options steer Parse. The zero value accepts and repairs all that it can.
type Options struct {
	// Strict accepts only plain diffs that need no repair, without renames, copies, mode changes or surrounding text.
	Strict bool
	// Exists helps to tell a prefix such as "a/" from a directory of that name. It is asked only about paths that
	// CheckPaths accepts. Nil means that nothing exists.
	Exists func(path string) bool
	// RootName is the name of the workspace's own directory, with which quilt starts each path.
	RootName string
	// Relative turns a clean absolute path inside the workspace into a relative one, and returns any other as it is. It serves
	// edits and envelopes, which agents write with absolute paths. Nil leaves them all absolute.
	Relative func(path string) string
	// FromOrigin turns a relative path, as the patch has it, into one from the workspace's root. Nil leaves them all as they are.
	FromOrigin func(path string) string
	// MaxFileBytes, unless 0, stops edits that multiply a file's size far beyond it, before they fill the memory.
	MaxFileBytes int
}

func (o Options) nativePath(name string) string {
	path := targetPath(name)
	if o.Relative != nil && strings.HasPrefix(path, "/") {
		return o.Relative(path)
	}
	return o.rootedPath(path)
}

func (o Options) rootedPath(path string) string {
	if o.FromOrigin == nil {
		return path
	}
	return targetPath(o.FromOrigin(path))
}

// Draft is a patch that has been parsed but not yet fitted to any file. Its paths may be unsafe.
type Draft struct {
	// commits apply one after another. Only a series of mails has more than one.
	commits [][]*Section
	strict  bool
	repairs repairs
	// gitDisagrees says that git apply would refuse the input or read it differently, whatever the files hold.
	gitDisagrees bool
	maxFileBytes int
	// size is the length of the text, for a repository's diff.
	size int
}

func newDraft(options Options) *Draft {
	return &Draft{commits: [][]*Section{nil}, strict: options.Strict, maxFileBytes: options.MaxFileBytes}
}

// Section is one part of a patch. Its paths mean what those of a Change do, but several sections may concern one file.
// They are as the patch wrote them, and may be unsafe.
type Section struct {
	OldPath, NewPath string
	Copies           bool
	// FromGit says that the section has git's header, and NewHash is the start of the file's new hash if that gives one.
	FromGit bool
	NewHash string
	// Opaque says what the file is if the diff does not show its text, such as Binary or Submodule.
	Opaque string
	// size is the length of the section's text, in a repository's diff.
	size int
	// whole takes the place of hunks in a section that was given as a value.
	whole *contents
	// executable is nil if the mode stays.
	executable *bool
	// hunks is empty if the content stays, and for a deletion that does not show what it deletes.
	hunks []*hunk
	// step takes the place of hunks in the formats that are not diffs. OldPath is then never "", though the file may not exist.
	step step
	// wasEmpty says that a deletion without hunks is that of an empty file. discards deletes whatever the hunks leave.
	wasEmpty, discards bool
	// fault is held back until Apply, so that the caller gets to refuse the paths first.
	fault *Error
}

// These are the Opaque of a file that git does not take for text, and of what is no regular file.
const (
	Binary    = "binary"
	Symlink   = "a symbolic link"
	Submodule = "a submodule"
)

// InLFS is the Opaque of a file in whose place git holds a text that starts with LFSPointer.
const (
	InLFS      = "kept in Git LFS"
	LFSPointer = "version https://git-lfs."
)

// Path is the file's name after the section or, for a deletion, before it.
func (s *Section) Path() string { return cmp.Or(s.NewPath, s.OldPath) }

// Renames reports whether the file leaves its old path for another.
func (s *Section) Renames() bool {
	return s.OldPath != "" && s.NewPath != "" && s.OldPath != s.NewPath && !s.Copies
}

// Parse reads a unified or git diff, a Codex envelope or search/replace blocks. It fails with an *Error. It does not judge
// paths: before Apply, the caller must check both Targets and Sources, with CheckPaths and against the disk.
func Parse(input string, options Options) (*Draft, error) {
	d := newDraft(options)
	input, err := d.restore(input)
	if err != nil {
		return nil, err
	}
	if err := parseText(d, input, options); err != nil {
		return nil, err
	}
	if len(d.Sections()) == 0 {
		return nil, emptyError()
	}
	if err := d.repairs.refuseIf(d.strict); err != nil {
		return nil, err
	}
	return d, nil
}

func emptyError() error { return &Error{Reason: "the patch is empty or is not a diff; " + sendADiff} }

const sendADiff = "send a unified diff, with `--- a/FILE` and `+++ b/FILE` above each file's `@@` hunks"

// Targets lists, sorted and cleaned, every path that the patch writes or removes: both names of a rename, and the new name
// of a copy.
func (d *Draft) Targets() []string {
	var paths []string
	for _, s := range d.Sections() {
		paths = append(paths, s.targets()...)
	}
	return lists.Union(paths)
}

func (s *Section) targets() []string {
	if s.Renames() {
		return []string{s.OldPath, s.NewPath}
	}
	return []string{s.Path()}
}

// Vacated lists the Targets that hold no file once the patch is applied.
func (d *Draft) Vacated() []string {
	vacated := map[string]bool{}
	for _, s := range d.Sections() {
		if s.NewPath == "" || s.Renames() {
			vacated[s.OldPath] = true
		}
		delete(vacated, s.NewPath)
	}
	return slices.Sorted(maps.Keys(vacated))
}

// Sources lists, sorted and cleaned, the paths that Apply reads but that are not Targets: the originals of copies.
func (d *Draft) Sources() []string {
	targets := d.Targets()
	var paths []string
	for _, s := range d.Sections() {
		if _, isTarget := slices.BinarySearch(targets, s.OldPath); s.Copies && !isTarget {
			paths = append(paths, s.OldPath)
		}
	}
	return lists.Union(paths)
}

// Sections lists the draft's parts in order. To change one, use Filter.
func (d *Draft) Sections() []*Section { return slices.Concat(d.commits...) }

// Filter returns a draft with only the sections that keep accepts. Each is a copy, which keep may change.
func (d *Draft) Filter(keep func(*Section) bool) *Draft {
	filtered := *d
	filtered.commits = make([][]*Section, len(d.commits))
	dropped := map[string]bool{}
	for i, commit := range d.commits {
		for _, s := range commit {
			if copied := *s; keep(&copied) {
				filtered.commits[i] = append(filtered.commits[i], &copied)
			} else {
				filtered.size -= s.size
				dropped[s.Path()] = true
			}
		}
	}
	filtered.repairs = d.repairs.without(dropped)
	return &filtered
}

// Then returns a draft that applies next to the result of d.
func (d *Draft) Then(next *Draft) *Draft {
	both := *next
	both.commits = slices.Concat(d.commits, next.commits)
	both.gitDisagrees = true
	return &both
}

// MapPaths replaces each path that the section has.
func (s *Section) MapPaths(convert func(string) string) {
	if s.OldPath != "" {
		s.OldPath = convert(s.OldPath)
	}
	if s.NewPath != "" {
		s.NewPath = convert(s.NewPath)
	}
}
