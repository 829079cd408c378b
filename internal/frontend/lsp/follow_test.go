package lsp_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/frontend/lsp/lsptest"
	"shadowlens/internal/testenv"
)

type followedProposal struct {
	ID, Level  string
	Revision   int
	Rechecking bool
}

type followedState struct {
	Proposals []followedProposal
	Ended     []struct{ ID, Reason string }
}

func awaitFollowed(e *lsptest.Editor, what string, holds func(followedState) bool) (state followedState) {
	e.Await(what, func(seen lsptest.Seen) bool {
		state = followedState{}
		return json.Unmarshal(seen.State, &state) == nil && holds(state)
	})
	return state
}

func awaitLevel(e *lsptest.Editor, level string) followedProposal {
	isThere := func(s followedState) bool { return len(s.Proposals) == 1 && s.Proposals[0].Level == level }
	return awaitFollowed(e, "a proposal of the level "+level, isThere).Proposals[0]
}

func TestAProposalFollowsTheDiskUntilItIsAppliedOrNoLongerFits(t *testing.T) {
	s := newFixture(t, files{"lib.py": lib, "app.py": "X = 1\n"})
	e := s.editorWithState()
	s.breakLib()
	id := awaitLevel(e, "passed").ID

	s.write(files{"app.py": app})
	equal(t, "after a new caller", awaitLevel(e, "running"), followedProposal{id, "running", 0, true})
	e.AwaitMarks(s.path("app.py"), call)

	s.write(files{"lib.py": lib + "# mine\n", "app.py": "from lib import total\n\nprint(total)\n"})
	equal(t, "after a save and a mended caller", awaitLevel(e, "passed"), followedProposal{id, "passed", 1, false})

	s.write(files{"lib.py": lib + "# mine\n# more\n"})
	printed, err := s.command("proposal", id).Output()
	testenv.Must(t, err)
	contains(t, string(printed), " # more\n")
	equal(t, "apply", e.Execute(latest("apply")), "")
	contains(t, e.Message(), "Applied")
	equal(t, "lib.py", s.read("lib.py"), libBroken+"# mine\n# more\n")

	s.propose(s.diff(files{"lib.py": lib}))
	id = awaitLevel(e, "passed").ID
	s.write(files{"lib.py": libOff})
	contains(t, e.Message(), "the patch by command line has ended: it no longer fits lib.py")
	ended := awaitFollowed(e, "an ending", func(s followedState) bool { return len(s.Ended) == 1 && len(s.Proposals) == 0 }).Ended
	equal(t, "what has ended", ended[0].ID, id)

	s.propose(s.diff(files{"lib.py": lib}))
	awaitLevel(e, "passed")
	misfit := s.command("check")
	misfit.Stdin = strings.NewReader("--- a/lib.py\n+++ b/lib.py\n@@\n-absent\n+line\n")
	if misfit.Run() == nil {
		t.Fatal("the misfit passed")
	}
	contains(t, e.Message(), "next patch does not fit")
}

func TestARunDoesNotCountForARefittedOrAReplacedProposal(t *testing.T) {
	s := newProject(t, lib)
	gate := s.path("../gate")
	s.configure("until test -e '" + gate + "'; do sleep 0.05; done")
	e := s.editorWithState()
	s.propose(s.diff(files{"lib.py": libOff}))
	id := awaitLevel(e, "passed").ID

	equal(t, "verify", e.Execute(latest("verify")), "")
	awaitRuns(e, "running*")
	s.write(files{"lib.py": lib + "# mine\n"})
	testenv.WriteFile(t, gate, "")
	contains(t, e.Message(), "no longer counts")
	awaitRuns(e, "passed!")
	refitted := []followedProposal{{id, "unchecked", 1, false}}
	awaitFollowed(e, "a refitted proposal with no tick", func(s followedState) bool { return slices.Equal(s.Proposals, refitted) })

	testenv.Must(t, os.Remove(gate))
	equal(t, "verify again", e.Execute(latest("verify")), "")
	awaitRuns(e, "passed! running*")
	s.breakLib()
	contains(t, e.Message(), "no longer counts")
	awaitRuns(e, "")
}
