package references

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/check"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/project"
	"shadowlens/internal/python"
	"shadowlens/internal/python/env"
	"shadowlens/internal/testenv"
	"shadowlens/internal/vfs"
)

// marker ends each line of a case on which a finding is expected, and gives its code.
var marker = regexp.MustCompile(`<- ([a-z-]+)`)

// A case is a workspace. "patched PATH" gives a file new content, "patched PATH from OLD" also moves it, and "deleted PATH" removes it.
func TestOnlyTheMarkedLinesAreReported(t *testing.T) {
	t.Parallel()
	cases, err := filepath.Glob("testdata/*.txtar")
	testenv.Must(t, err)
	for _, file := range cases {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			content, err := os.ReadFile(file)
			testenv.Must(t, err)
			job := newJob(t, string(content))
			var want, got []string
			for _, section := range txtar.Parse(content).Files {
				path := strings.Fields(strings.TrimPrefix(section.Name, "patched "))[0]
				for line := range linesOf(string(section.Data), 1, 0) {
					if match := marker.FindStringSubmatch(line.text); match != nil {
						want = append(want, fmt.Sprintf("%s:%d %s", path, line.number, match[1]))
					}
				}
			}
			for _, f := range answerTo(t, job).After {
				got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Range.StartLine, f.Code))
			}
			slices.Sort(want)
			slices.Sort(got)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAPatchThatOnlyAddsAndEditsStartsNoSearch(t *testing.T) {
	t.Parallel()
	job := newJob(t, `
-- a.py --
from os import getcwd
class Book:
    def title(self): return 1
-- patched a.py --
from os import getcwd, sep
class Book:
    def title(self, short): return 2
    def author(self): return 3
`)
	if answer := answerTo(t, job); answer.Required {
		t.Errorf("the workspace was searched, since %s", answer.Reason)
	}
}

func TestMentionsAreFewAndTheLastCountsTheRest(t *testing.T) {
	t.Parallel()
	job := newJob(t, "-- a.py --\nshelf_label = 1\n-- patched a.py --\n-- page.html --\n"+strings.Repeat("{{ shelf_label }}\n", 61))
	found := answerTo(t, job).After
	if len(found) != maxMentionsOfName || !strings.HasSuffix(found[len(found)-1].Message, "is on 58 more lines") {
		t.Errorf("got %+v", found)
	}
}

func TestTheImportErrorsOfEveryTypeCheckerBecomeOnePieceOfAdvice(t *testing.T) {
	t.Parallel()
	job := newJob(t, `
-- .venv/lib/python3.12/site-packages/google/auth/__init__.py --
-- .venv/lib/python3.12/site-packages/redis/__init__.py --
-- .venv/lib/python3.12/site-packages/rich/__init__.py --
-- .venv/lib/python3.12/site-packages/rich-13.0.dist-info/METADATA --
-- patched requirements.txt --
PyYAML
google-cloud-storage
rich
django-redis
types-redis
-- patched a.py --
import yaml
from google import cloud, auth
from google.cloud import storage
import pyyaml
import rich.nothing
import redis.nothing
import redis
`)
	for _, c := range []struct {
		line          int
		code, message string
		want          string
	}{
		{1, "reportMissingModuleSource", `Import "yaml" could not be resolved from source`, "pyyaml"},
		{1, "import-untyped", `Library stubs not installed for "yaml"`, "pyyaml"},
		{1, "unresolved-import", "Cannot resolve imported module `yaml`", "pyyaml"},
		{1, "missing-import", "Cannot find module `yaml`", "pyyaml"},
		{1, "F401", "`yaml` imported but unused", ""},
		{3, "import-not-found", `Cannot find implementation or library stub for module named "google.cloud"`, "google-cloud-storage"},
		{4, "reportMissingImports", `Import "pyyaml" could not be resolved`, ""},
		{5, "reportMissingImports", `Import "rich.nothing" could not be resolved`, ""},
		{6, "reportMissingImports", `Import "redis.nothing" could not be resolved`, ""},
		{7, "import-untyped", `Library stubs not installed for "redis"`, "types-redis"},
	} {
		f := finding.Finding{Source: "other", Severity: finding.Error, Code: c.code, Message: c.message, File: "a.py"}
		f.Range.StartLine = c.line
		got := answerTo(t, job).Review([]finding.Finding{f, f})
		isExcused := len(got) == 1 && !got[0].Blocks() && strings.HasPrefix(got[0].Message, c.want+" is declared in requirements.txt")
		if c.want != "" && !isExcused || c.want == "" && (len(got) != 2 || !got[0].Blocks()) {
			t.Errorf("%s became %+v", c.message, got)
		}
	}
}

func TestARequirementThatTheEnvironmentDoesNotMatchIsUnverified(t *testing.T) {
	t.Parallel()
	job := newJob(t, `
-- .venv/lib/python3.12/site-packages/rich-13.0.dist-info/METADATA --
-- .venv/lib/python3.12/site-packages/idna-3.7.dist-info/METADATA --
-- .venv/lib/python3.12/site-packages/six-1.16.0.dist-info/METADATA --
-- requirements.txt --
rich>=12
six
never-installed
-- requirements-dev.txt --
idna>=3
-- patched requirements.txt --
never-installed
rich>=14
tenacity
-- patched requirements-dev.txt --
idna>=3.5,<4
`)
	want := map[fspath.Abs]string{job.Root.Child("requirements.txt"): "the code was not checked against its changed requirements: " +
		"rich 13.0 is installed, which may not be what is now required, six is no longer required, but still installed, " +
		"tenacity is not installed yet"}
	if diff := cmp.Diff(want, answerTo(t, job).Unverified); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func answerTo(t *testing.T, job *check.Job) check.Answer {
	t.Helper()
	answer, err := New(env.NewFinder()).Open(check.Host{}).Check(t.Context(), job)
	testenv.Must(t, err)
	return answer
}

func newJob(t *testing.T, archive string) *check.Job {
	t.Helper()
	root := fspath.FromOS(testenv.TempDir(t))
	job := &check.Job{Env: check.Env{Project: project.Project{Root: root, Config: config.Default(), Files: python.Language().Files}}}
	testenv.WriteFile(t, root.Join(".venv/pyvenv.cfg").OS(), "version = 3.12.4\n")
	testenv.WriteFile(t, root.Join(".venv/lib/python3.12/site-packages/installed.py").OS(), "")

	var edits []vfs.Edit
	originals := map[string]string{}
	for _, section := range txtar.Parse([]byte(archive)).Files {
		content := string(section.Data)
		switch words := strings.Fields(section.Name); words[0] {
		case "deleted":
			edits = append(edits, vfs.Edit{Path: root.Resolve(words[1])})
		case "patched":
			former := words[len(words)-1]
			edits = append(edits, vfs.Edit{Path: root.Resolve(former)}, vfs.Edit{Path: root.Resolve(words[1]), File: vfs.NewFile(content, false)})
			revision := finding.NewRevision(fspath.Rel(former), fspath.Rel(words[1]), originals[former], content, python.Anchors)
			job.Revisions = append(job.Revisions, revision)
		default:
			originals[words[0]] = content
			testenv.WriteFile(t, root.Resolve(words[0]).OS(), content)
		}
	}
	for _, edit := range edits {
		job.Changed = append(job.Changed, edit.Path)
	}
	job.Changed = slices.Compact(job.Changed)
	var err error
	job.Before, err = new(vfs.Scanner).Scan(t.Context(), job.Project)
	testenv.Must(t, err)
	job.After = job.Before.With(edits)
	return job
}
