package verify

import (
	"strings"
	"testing"
	"time"

	"shadowlens/internal/patch"
	"shadowlens/internal/testenv"
)

func TestARunInAReplicaWarnsOfWhatMayMissThePatch(t *testing.T) {
	s := newFixture(t, "true")
	req := Request{Changes: []patch.Change{{NewPath: "new.go", New: []byte("\n")}}}
	if report := Report(s.verify(req)); strings.Contains(report, "Warning") {
		t.Errorf("a needless warning:\n%s", report)
	}
	testenv.WriteFile(t, s.root+"/go.mod", "replace lib => "+s.root+"/lib\n")
	s.configure(time.Minute, "cd '"+s.root+"'")
	contains(t, Report(s.verify(req)), "verify: PASSED", "\nWarning: this run may not test the patch. `go.mod` names the real project",
		"`cd '"+s.root+"'` names the real project")
}

func TestAnEditToAGoPackageNamedBuildOutdatesARun(t *testing.T) {
	root := t.TempDir()
	testenv.WriteFile(t, root+"/go.mod", "module p\n")
	testenv.WriteFile(t, root+"/build/plan/plan.go", "package plan\n")
	after := func(path string) string {
		testenv.WriteFile(t, root+"/"+path, "// other\n")
		fingerprint, err := Fingerprint(t.Context(), root)
		if err != nil {
			t.Fatal(err)
		}
		return fingerprint
	}
	first := after("dist/one")
	if after("dist/two") != first || after("build/plan/plan.go") == first {
		t.Error("build output counts, or source does not")
	}
}
