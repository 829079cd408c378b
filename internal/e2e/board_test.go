package e2e

import (
	"testing"

	"shadowlens/internal/api"
	"shadowlens/internal/testenv"
)

const taxPatch = "--- a/lib.py\n+++ b/lib.py\n@@\n-def total(price: int) -> int:\n+def total(price: int, tax: int) -> int:\n"

func TestAWarmedPyrightServesTheFirstPatchWhichBecomesAProposal(t *testing.T) {
	t.Parallel()
	s := newFixture(t)
	s.write(t, "lib.py", "def total(price: int) -> int:\n    return price\n")
	s.write(t, "app.py", "from lib import total\n\ntotal(3)\n")
	s.write(t, "../fixture/index.js", "")
	req := s.request(taxPatch)
	req.Author = api.Author{ID: "ann"}

	testenv.Must(t, s.engine.Warm(t.Context(), api.Target{Caller: req.Caller, Root: "../fixture"}))
	testenv.Must(t, s.engine.Warm(t.Context(), req.Target))
	warm := s.engine.Backends()
	if len(warm) != 1 || warm[0].Workspace.OS() != s.root {
		t.Fatalf("the backends are %+v, want one for the Python project", warm)
	}

	id := *s.validate(t, req, nil).Impact.ProposalID
	if now := s.engine.Backends(); len(now) != 1 || now[0].PID != warm[0].PID {
		t.Errorf("the backends went from %+v to %+v", warm, now)
	}
	asIs := s.request("")
	asIs.Author, asIs.ChangedFiles = req.Author, []string{"app.py"}
	s.validate(t, asIs, nil)

	state, _ := s.engine.State()
	if len(state.Checks) != 0 || len(state.Proposals) != 1 || state.Proposals[0].ID != id {
		t.Fatalf("the board holds %+v, want only the patch's proposal", state)
	}
	if p := state.Proposals[0]; len(p.Introduced) != 1 || string(p.Sources["app.py"]) != "from lib import total\n\ntotal(3)\n" {
		t.Errorf("the proposal has the findings %+v in %q", p.Introduced, p.Sources)
	}
}
