package e2e

import (
	"strings"
	"testing"
)

// What is in no mirror cannot make a checker reload.
func TestDataThatNoImportNamesIsInNoMirror(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	s.write(t, "app.py", "import assets\n")
	s.write(t, "assets/logo.png", "")
	s.write(t, "training-runs/1/log.txt", "")
	s.validate(t, s.parseStep(t, "--- a/app.py\n+++ b/app.py\n@@\n import assets\n+print(assets)\n").Request, nil)
	mirrored := 0
	for path := range listTree(t, s.runtimeDir) {
		if strings.Contains(path, "training-runs") {
			t.Errorf("%s was written", path)
		}
		if strings.HasSuffix(path, "/assets") {
			mirrored++
		}
	}
	if mirrored == 0 {
		t.Error("the directory that is imported is in no mirror")
	}
}
