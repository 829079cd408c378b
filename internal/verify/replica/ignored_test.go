package replica

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/api"
	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

// crowd fills a directory with more files than are ever copied.
func (w *fixture) crowd(dir string) {
	first := w.Root + "/" + dir + "/f"
	testenv.WriteFile(w.T, first, "data")
	for n := range maxSmallDirEntries {
		testenv.Must(w, os.Link(first, fmt.Sprint(first, n))) // a link is much cheaper than a file
	}
}

// enlarge makes a file that is too large to copy.
func (w *fixture) enlarge(file, start string) {
	testenv.WriteFile(w.T, w.Root+"/"+file, start)
	testenv.Must(w, os.Truncate(w.Root+"/"+file, maxSmallFileBytes+1))
}

func TestIgnoredBulkIsLinkedAndWhatIsSmallIsCopied(t *testing.T) {
	testenv.NeedsTools(t, "git")
	project := files{"p/.gitignore": "data/\n*.bin\n_version.py\nreports\nhtmlcov\n*.log\n", "p/shop/a.py": "", "p/shop/_version.py": "1",
		"p/reports/old": "old", "p/data/index": "index", "p/data/cache/old": "old", "p/data/.env": ""}
	bothKinds(t, project, func(w *fixture) {
		w.sh("git init -q")
		w.crowd("data/raw")
		w.crowd("htmlcov")
		w.enlarge("shop/model.bin", "")
		w.enlarge("run.log", "")
		w.Config.MaxWorkspaceCopyBytes = 2000
		before := w.state()
		r := w.replica()
		w.passes(r, `test -L data/raw; test -L shop/model.bin; test "$(cat data/raw/f7 data/index shop/_version.py)" = dataindex1
			for gone in htmlcov run.log data/.env; do test ! -e $gone; done
			for file in shop/_version.py reports/old reports/new data/index data/new data/cache/old; do echo x >$file; done
			rm -r data shop/model.bin`)
		if diff := cmp.Diff(before, w.state()); diff != "" || len(r.LateDoubts()) > 0 {
			w.Errorf("the real files changed: %v\n%s", r.LateDoubts(), diff)
		}
	})
}

func TestLargeIgnoredFilesAreCopiedIfALinkWouldDoHarm(t *testing.T) {
	testenv.NeedsTools(t, "git")
	w := newFixture(t, "p", files{"p/.gitignore": "*.so\n*.db\ndist\ngenerated\ndata\n", "p/generated/__init__.py": "", "p/web/a": ""})
	w.sh("git init -q")
	w.enlarge("fast.so", "")
	w.enlarge("dev.db", "SQLite format 3\x00")
	for _, dir := range []string{"web/dist", "generated", "data"} {
		w.crowd(dir)
	}
	w.once(`for path in fast.so dev.db web/dist web/dist/f9 generated generated/__init__.py data/f999; do test -e $path; test ! -L $path; done
		test "$(cat data/f999)" = new`, edit("data/f999", "data", "new"))
}

func TestAChangeToBulkDataShowsInTheFilesAndInTheDoubts(t *testing.T) {
	testenv.NeedsTools(t, "git")
	w := keptFixture(t, files{"p/.gitignore": "data\n*.bin\n"})
	w.sh("git init -q")
	w.crowd("data")
	w.enlarge("model.bin", "")
	first := w.once("true").Files()
	r := w.once("echo more >>data/f; echo more >>model.bin")
	if !maps.Equal(first, r.Files()) {
		t.Error("the files differ without a change")
	}
	if diff := cmp.Diff([]api.Doubt{{Subject: "data", Reason: bulkChanged}, {Subject: "model.bin", Reason: bulkChanged}}, r.LateDoubts()); diff != "" {
		t.Error(diff)
	}
	if now := w.replica().Files(); now["data"] == first["data"] || now["model.bin"] == first["model.bin"] {
		t.Error("a change went unseen")
	}
}

func TestOnlyTrackedSecretsAreCopiedAndOnlyIfThatIsAskedFor(t *testing.T) {
	testenv.NeedsTools(t, "git")
	bothKinds(t, files{"p/.env": "a", "p/k/test.pem": "b", "p/.env.local": "", ".env": "c", ".env.prod": ""}, func(w *fixture) {
		w.sh(`git init -q ..; git add .env k ../.env
			printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >../.git/spy; chmod +x ../.git/spy; mkdir -p ../.git/hooks
			cp ../.git/spy ../.git/hooks/post-index-change; echo '* filter=spy' >../.gitattributes
			git config filter.spy.clean "$PWD/../.git/spy"; git config core.fsmonitor "$PWD/../.git/spy"`)
		w.Tracked = true
		r := w.once(`test "$(cat .env k/test.pem ../.env)" = abc; test ! -L ../.env; test ! -e .env.local; test ! -e ../.env.prod`,
			patch.Change{NewPath: ".env.new"})
		if !slices.Equal(r.LeftOut, []string{".env.local"}) || exists(w.Root, "ran") {
			w.Errorf("left out %q; the repository's program ran: %v", r.LeftOut, exists(w.Root, "ran"))
		}
		w.Tracked = false
		w.once("test ! -e .env; test ! -e k/test.pem; test ! -e ../.env")
	})
}
