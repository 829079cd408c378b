package hook

import (
	"context"
	"fmt"
	"testing"

	"shadowlens/internal/testenv"
)

func TestAPromptAndAStopEndTheSessionsProposals(t *testing.T) {
	for _, event := range []string{"UserPromptSubmit", "Stop"} {
		var withdrawn string
		_, err := Answer(t.Context(), fmt.Appendf(nil, `{"session_id":"s","hook_event_name":%q}`, event), Options{
			Files: python, Dir: tree(t, nil), Environ: []string{"SHADOWLENS_RUNTIME_DIR=" + t.TempDir()},
			Withdraw: func(_ context.Context, author string) { withdrawn = author },
		})
		testenv.Must(t, err)
		if withdrawn != "hook:s" {
			t.Errorf("%s withdrew the proposals of %q", event, withdrawn)
		}
	}
}
