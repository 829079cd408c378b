package references

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/finding"
	"shadowlens/internal/python/env"
)

// search finds the references that one patch breaks. It is not safe for concurrent use.
type search struct {
	job           *check.Job
	files         *files
	outlines      outlines
	before, after *side
	// revisions are the patch's, by the path that each file ends at.
	revisions map[fspath.Abs]*finding.Revision

	// losses holds the losses so far by name, and pending those that have not been sought yet.
	losses, pending map[string][]loss
	// faults holds what is broken, by the place that is marked.
	faults   map[place]fault
	mentions []mention
}

type place struct {
	path   fspath.Abs
	offset int
}

func newSearch(job *check.Job, environment *env.Env) *search {
	s := &search{
		job: job, files: newFiles(job), outlines: outlines{}, revisions: map[fspath.Abs]*finding.Revision{},
		losses: map[string][]loss{}, pending: map[string][]loss{}, faults: map[place]fault{},
	}
	s.before, s.after = newSides(job, environment, s.outlines)
	for _, r := range job.Revisions {
		s.revisions[job.Root.Join(r.NewFile)] = r
	}
	for _, path := range job.Touched(isModule) {
		s.addLosses(s.lossesIn(path)...)
	}
	return s
}

func isModule(path fspath.Abs) bool { return path.Ext() == ".py" }

func (s *search) addLosses(list ...loss) {
	for _, l := range list {
		if !slices.Contains(s.losses[l.name], l) {
			s.losses[l.name] = append(s.losses[l.name], l)
			s.pending[l.name] = append(s.pending[l.name], l)
		}
	}
}

// run returns the broken references, and then a few mentions.
func (s *search) run(ctx context.Context) ([]fault, error) {
	// A file that is moved takes its relative imports along, to where they may find nothing.
	for path := range s.after.formerPaths {
		if isModule(path) {
			s.searchCode(path, func(string) bool { return true })
		}
	}
	// A module that only passes a name on loses it too, so each round can bring more to seek.
	for len(s.pending) > 0 {
		sought := s.pending
		s.pending = map[string][]loss{}
		if err := s.searchModules(ctx, sought); err != nil {
			return nil, err
		}
	}

	removed := s.distinctiveNames()
	s.mentionStrings(removed)
	kinds := []textKind{settings}
	if s.removesDefinition() {
		kinds = append(kinds, template, prose)
	}
	for file := range s.files.texts(kinds...) {
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if words := wordsIn(file.source, s.losses); len(words) > 0 {
			s.judge(file, referencesInText(file.source, words, file.kind == settings))
			s.mentionWords(file, words, removed)
		}
	}
	return append(slices.Collect(maps.Values(s.faults)), s.chosenMentions()...), nil
}

func (s *search) searchModules(ctx context.Context, sought map[string][]loss) error {
	for path, file := range s.job.After.Tree().Files() {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if !isModule(path) {
			continue
		}
		if strings.Contains(file.Content, "import *") {
			s.passOnThroughStars(path, file.Content, sought)
		}
		words := slices.DeleteFunc(wordsIn(file.Content, sought), func(word string) bool {
			return !slices.ContainsFunc(sought[word], func(l loss) bool { return l.mayReach(path, file.Content) })
		})
		if len(words) > 0 {
			s.searchCode(path, func(source string) bool { return hasAnyWord(source, words) })
		}
	}
	return nil
}

// passOnThroughStars gives a module the losses of those that it may import everything from.
func (s *search) passOnThroughStars(path fspath.Abs, source string, sought map[string][]loss) {
	for _, list := range sought {
		for _, l := range list {
			if l.owner != "" && strings.Contains(source, moduleName(l.owner)+" import *") {
				s.addLosses(loss{name: l.name, owner: path})
			}
		}
	}
}

func (s *search) searchCode(path fspath.Abs, isRelevant func(source string) bool) {
	o := s.after.outlineOf(path)
	s.judge(textFile{path: path, kind: settings, source: o.source}, referencesInCode(path, o, isRelevant))
}

// judge records those of a file's references that the patch breaks.
func (s *search) judge(file textFile, references []reference) {
	isLost := func(part string) bool { return s.losses[part] != nil }
	isMoved := s.after.formerPaths[file.path] != ""
	// failedImports holds the names whose import fails. That is the one fault, however often they are used.
	failedImports := map[string]bool{}
	for _, ref := range references {
		if !isMoved && !slices.ContainsFunc(ref.name.parts, isLost) {
			continue
		}
		lost, isBroken := s.breaks(file.path, ref)
		if !isBroken {
			continue
		}
		if ref.binds != "" {
			s.addLosses(loss{name: ref.binds, owner: file.path})
		}
		isRepeated := ref.kind == byAttribute && failedImports[lost.String()]
		failedImports[lost.String()] = failedImports[lost.String()] || ref.kind == byImport
		if !ref.isGuarded && !isRepeated && s.files.isSearched(file.path) {
			s.record(file, ref, lost)
		}
	}
}

// breaks reports whether a reference certainly resolved before the patch, and certainly does not after it.
// It returns the name up to the part that is lost.
func (s *search) breaks(path fspath.Abs, ref reference) (lost dottedName, isBroken bool) {
	isMissing := func(o object) bool { return o.state == missing || o.state == typesOnly && !ref.isForTypes }
	now, count := s.after.resolve(path, ref.name)
	if !isMissing(now) || count <= ref.inherited {
		return lost, false
	}
	lost = ref.name.prefix(count)
	if ref.allowsBuiltin && count == len(ref.name.parts) && count > 1 && isBuiltin(lost.parts[count-1]) {
		if parent, _ := s.after.resolve(path, lost.prefix(count-1)); parent.class == "" {
			return lost, false
		}
	}
	earlier := s.after.resolveEarlier(path, lost)
	return lost, earlier.state != unknown && !isMissing(earlier) && !isMissing(s.after.resolveEarlier(path, ref.name))
}

// ignoreComment matches the comments that silence a type checker on their line.
var ignoreComment = regexp.MustCompile(`#\s*(?:type|pyright|ty|pyrefly):\s*ignore`)

func (s *search) record(file textFile, ref reference, lost dottedName) {
	word := lost.parts[len(lost.parts)-1]
	at := ref.markOf(len(lost.parts) - 1)
	if ref.kind == byMention {
		s.addMention(file, at, word, lost.String())
		return
	}
	// An older comment was written for some other fault.
	if ignoreComment.MatchString(at.lineIn(file.source)) && !s.isKept(file.path, at.line) {
		return
	}
	consequence := map[kind]string{
		byImport: "this import fails", byAttribute: "this use of it fails",
		byString: "this string names nothing", byEntryPoint: "this entry point fails",
	}
	message := fmt.Sprintf("%q no longer resolves, so %s", lost, consequence[ref.kind])
	if now, _ := s.after.resolve(file.path, lost); now.state == typesOnly {
		message += ": it is bound only in a block that an import does not run"
	}
	s.faults[place{file.path, at.start}] = fault{
		Finding: finding.Finding{
			Source: Name, Severity: finding.Error, Code: string(ref.kind), Message: message,
			File: s.job.After.Rel(file.path), Range: at.rangeIn(file.source),
		},
		word: word, lines: ref.lines,
	}
}

// isKept reports whether a line of a patched file was there before.
func (s *search) isKept(path fspath.Abs, line int) bool { return s.revisions[path].Keeps(line) }
