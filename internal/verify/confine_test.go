package verify

import (
	"errors"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/testenv"
)

func TestTheSandboxKeepsEvenARunWithoutAPatchInACopy(t *testing.T) {
	testenv.SkipIfShort(t)
	s := newFixture(t, `touch here "$TMPDIR/file" && chmod 700 here`, `touch "$OUT/escaped"`)
	s.opts.Environ = append(s.opts.Environ, "SHADOWLENS_SANDBOX=1")
	contains(t, Report(s.verify(Request{})), "Confined: ", "- ✓ `touch here", "- ✗ `touch \"$OUT/escaped\"`", "denied")
	if exists(s.root+"/here") || exists(s.out+"/escaped") {
		t.Error("a command wrote outside the copy")
	}
}

func TestARunThatMustBeConfinedAndCannotBeIsRefused(t *testing.T) {
	for value, want := range map[string]string{"1": "SHADOWLENS_SANDBOX is set, but this system cannot confine", "yes": "use true or false"} {
		p := &plan{environ: []string{"SHADOWLENS_SANDBOX=" + value, "SHADOWLENS_UNCONFINED=1"}}
		if err := p.decideConfinement(proc.ErrNoConfinement); err == nil {
			t.Errorf("%s was let through", value)
		} else {
			contains(t, err.Error(), want)
		}
	}
}

func TestAnUnaskedRunNeedsTrust(t *testing.T) {
	s := newFixture(t, "pytest")
	_, err := s.Verify(t.Context(), Request{Dir: s.root, Affected: true, Unasked: true}, nil)
	if !errors.Is(err, ErrUntrusted) {
		t.Errorf("got %v", err)
	}
}

func exists(path string) bool { return osutil.Exists(fspath.FromOS(path)) }
