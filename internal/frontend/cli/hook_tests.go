package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/rs/zerolog"

	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
	"shadowlens/internal/verify"
)

// runTestsFlag is the hidden flag with which a hook starts the process for a turn's tests.
const runTestsFlag = "run-tests"

const (
	// longestTestRun ends a process that nobody watches, however many runs and waits it has before it.
	longestTestRun = 30 * time.Minute
	// verdictGrace is for reading a verdict that is ready when the hook's time has run out.
	verdictGrace = 200 * time.Millisecond
)

// hookTester is the hook.Tester of the command line.
type hookTester struct{ *app }

// Record implements hook.Tester. A failure only leaves the recording to the stop.
func (t hookTester) Record(ctx context.Context, req verify.TurnRequest) {
	cmd := t.command(ctx, req)
	if _, err := osutil.StartDaemon(cmd); err == nil {
		_ = osutil.LowerPriority(cmd)
		_ = cmd.Process.Release()
	}
}

// Start implements hook.Tester.
func (t hookTester) Start(ctx context.Context, req verify.TurnRequest) func() (verify.Verdict, error) {
	answer, err := startDetached(t.command(ctx, req))
	return func() (verdict verify.Verdict, _ error) {
		if err != nil {
			return verdict, fmt.Errorf("their process did not start: %w", err)
		}
		defer answer.Close()
		defer context.AfterFunc(ctx, func() { _ = answer.SetReadDeadline(time.Now().Add(verdictGrace)) })()
		if err := json.NewDecoder(answer).Decode(&verdict); err != nil {
			return verdict, fmt.Errorf("their process gave no answer: %w", err)
		}
		return verdict, nil
	}
}

func (t hookTester) command(ctx context.Context, req verify.TurnRequest) *exec.Cmd {
	args := []string{"hook", "--" + runTestsFlag, string(text.CompactJSON(req))}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), t.Executable, args...)
	cmd.Dir = req.Root.OS()
	cmd.Env = t.Environ
	if t.noDaemon {
		cmd.Args = append(cmd.Args, "--no-daemon")
	}
	return cmd
}

// startDetached returns the output of a command that may outlive this process.
func startDetached(cmd *exec.Cmd) (*os.File, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	if _, err := osutil.StartDaemon(cmd); err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	_ = cmd.Process.Release()
	return ours, nil
}

// runTurnTests is the process that a hookTester leaves.
func (a *app) runTurnTests(ctx context.Context, request string) error {
	var req verify.TurnRequest
	if err := json.Unmarshal([]byte(request), &req); err != nil {
		return fmt.Errorf("read --%s: %w", runTestsFlag, err)
	}
	options := verify.Options{RuntimeDir: a.ownRuntimeDir(), Environ: a.Environ, Language: a.Language, Log: zerolog.Nop()}
	if !a.noDaemon {
		shared := a.newBackgroundClient()
		defer shared.Close()
		options.Publish = shared.PublishRun
	}
	return interruptible(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, longestTestRun)
		defer cancel()
		runner := verify.NewRunner(options)
		defer runner.Close()
		verdict, err := runner.VerifyTurn(ctx, req)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			verdict.Error = a.scrub(err.Error())
		}
		return json.NewEncoder(a.Stdout).Encode(verdict)
	})
}
