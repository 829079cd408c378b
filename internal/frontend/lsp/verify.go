package lsp

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/verify"
)

// jobs are the verifications that this process runs. It is safe for concurrent use.
type jobs struct {
	mu     sync.Mutex // guards the rest
	active []*job
	made   int
}

type job struct {
	request verify.Request
	// token names its progress.
	token  string
	cancel context.CancelFunc
}

// add returns nil if the same request is under way.
func (js *jobs) add(request verify.Request, cancel context.CancelFunc) *job {
	js.mu.Lock()
	defer js.mu.Unlock()
	if slices.ContainsFunc(js.active, func(j *job) bool { return j.request.Dir == request.Dir && j.request.Proposal == request.Proposal }) {
		return nil
	}
	js.made++
	j := &job{request, fmt.Sprintf("%s/verify/%d", name, js.made), cancel}
	js.active = append(js.active, j)
	return j
}

func (js *jobs) remove(j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	js.active = slices.DeleteFunc(js.active, func(other *job) bool { return other == j })
}

func (js *jobs) cancel(params struct{ Token string }) error {
	js.mu.Lock()
	defer js.mu.Unlock()
	for _, j := range js.active {
		if j.token == params.Token {
			j.cancel()
		}
	}
	return nil
}

// verify starts a run, and does not wait for it: editors give up on a request long before a test suite ends.
func (s *server) verify(_ context.Context, v *view, t target) error {
	if v.client.noVerify {
		return errors.New("verify runs the project's code, and the editor has turned that off for this workspace")
	}
	root, p, err := v.verifiable(t)
	if err != nil {
		return err
	}
	request := verify.Request{Dir: root}
	if p != nil {
		request.Proposal = p.Proposal
	}
	ctx, cancel := context.WithCancel(s.work)
	j := s.jobs.add(request, cancel)
	if j == nil {
		cancel()
		return errors.New("that verification is running already")
	}
	s.tasks.Go(func() {
		defer cancel()
		var result *api.Run
		err := errors.New("an internal error, which the server's log describes")
		s.survive("verifying", func() { result, err = s.runJob(ctx, j, p, v.client.progress) })
		s.jobs.remove(j)
		switch {
		case s.work.Err() != nil:
		case ctx.Err() != nil || err == nil && result.Status == api.Cancelled:
			s.say(protocol.MessageTypeInfo, "the verification was cancelled")
		case err != nil:
			s.say(protocol.MessageTypeError, "could not verify: "+err.Error())
		case result.Status == api.Passed && len(result.Profiles) > 0:
			s.say(protocol.MessageTypeInfo, (&run{Run: result, proposal: p}).headline(result.Profiles...))
		default:
			s.say(protocol.MessageTypeWarning, (&run{Run: result, proposal: p}).headline(result.Profiles...))
		}
	})
	return nil
}

// runJob runs the commands under a progress bar that can cancel them.
func (s *server) runJob(ctx context.Context, j *job, p *overlay.Proposal, withBar bool) (*api.Run, error) {
	if !withBar || !s.ask(ctx, "window/workDoneProgress/create", jsonrpc.LSP(&protocol.WorkDoneProgressCreateParams{Token: protocol.String(j.token)})) {
		return s.runner.Verify(ctx, j.request, nil)
	}
	title := "Verifying " + filepath.Base(j.request.Dir)
	if p != nil {
		title = "Verifying the patch by " + authorName(p.Author)
	}
	s.sendProgress(j.token, &protocol.WorkDoneProgressBegin{Kind: "begin", Title: s.view().client.plainLabel(title), Cancellable: new(true)})
	defer s.sendProgress(j.token, &protocol.WorkDoneProgressEnd{Kind: "end"})
	return s.runner.Verify(ctx, j.request, func(step *api.Run) {
		commands := (&run{Run: step}).commands()
		if i := slices.IndexFunc(commands, func(c *api.Command) bool { return c.Status == api.Running }); i >= 0 {
			message := s.view().client.plainLabel(fmt.Sprintf("%s (%d/%d)", oneLine(commands[i].Text, maxCommandRunes), i+1, len(commands)))
			s.sendProgress(j.token, &protocol.WorkDoneProgressReport{Kind: "report", Message: &message, Cancellable: new(true)})
		}
	})
}

// verifiable finds the directory that a target means, and its proposal unless it means the real tree.
func (v *view) verifiable(t target) (string, *overlay.Proposal, error) {
	switch {
	case t.Root != "" && t.ProposalID != "":
		return "", nil, errors.New("verify takes a root or a proposalId, not both")
	case t.Root != "":
		root, err := v.ownRoot(t.Root)
		return root, nil, err
	case t.ProposalID != "" || len(v.proposals) > 0:
		p, err := v.proposal(t)
		if err != nil {
			return "", nil, err
		}
		return string(p.Root), p, nil
	case len(v.folders) == 0:
		return "", nil, errors.New("there is nothing to verify: no patch is proposed, and no folder is open")
	}
	return v.folders[0].path, nil, nil
}

// ownRoot accepts a path or a file URI that is in one of the folders, or is the root of something that the editor is shown.
func (v *view) ownRoot(named string) (string, error) {
	root := realPath(uri.URI(named))
	if filepath.IsAbs(named) {
		root = resolve(filepath.Clean(named))
	}
	if root == "" {
		return "", fmt.Errorf("the root %q is neither an absolute path nor a file URI", named)
	}
	if slices.ContainsFunc(v.folders, func(f folder) bool { return fspath.Abs(f.path).Contains(fspath.Abs(root)) }) ||
		slices.ContainsFunc(v.runs, func(r *run) bool { return r.Root.OS() == root }) ||
		slices.ContainsFunc(v.proposals, func(p *overlay.Proposal) bool { return p.Root.OS() == root }) {
		return root, nil
	}
	return "", fmt.Errorf("%s is outside the editor's folders; open it to verify it", named)
}
