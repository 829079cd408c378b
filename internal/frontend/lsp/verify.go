package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/frontend/lsp/overlay"
	"shadowlens/internal/frontend/summary"
	"shadowlens/internal/verify"
)

// verify starts a run, and does not wait for it: editors give up on a request long before a test suite ends.
func (s *server) verify(ctx context.Context, v *view, t target) error {
	if v.client.noVerify {
		return errors.New("verify runs the project's code, and the editor has turned that off for this workspace")
	}
	root, p, err := v.verifyTarget(t)
	if err == nil && p != nil {
		p, _, err = s.refitted(ctx, p)
	}
	if err != nil {
		return err
	}
	request := verify.Request{Dir: root.OS()}
	if p != nil {
		request.Proposal = p.Proposal
	}
	if request.Affected, err = api.WantsAffected(t.Tests, p != nil); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.workCtx)
	token, added := s.verifications.add(request, cancel)
	if !added {
		cancel()
		return errors.New("that verification is running already")
	}
	s.tasks.Go(func() {
		defer cancel()
		var result *api.Run
		err := errors.New("an internal error, which the server's log describes")
		s.withRecover("verifying", func() { result, err = s.runWithProgress(ctx, request, token) })
		s.verifications.remove(token)
		subject := v.verifySubject(request)
		switch {
		case s.workCtx.Err() != nil: // the editor has shut the server down, and takes no more messages
		case p != nil && !s.isProposed(p):
			s.showMessage(protocol.MessageTypeInfo, subject+" has changed or ended, so its verification no longer counts")
		case ctx.Err() != nil || err == nil && result.Status == api.Cancelled:
			s.showMessage(protocol.MessageTypeInfo, "the verification was cancelled for "+subject)
		case err != nil:
			s.showMessage(protocol.MessageTypeError, "could not verify "+subject+": "+err.Error())
		default:
			s.announceResult(&locatedRun{Run: result, proposal: p})
		}
	})
	return nil
}

// announceResult tells of a result. The notice of a failure offers the log, if the editor has buttons in its notices.
func (s *server) announceResult(r *locatedRun) {
	v := s.view()
	message := v.runTitle(r, r.Profiles)
	if len(r.Profiles) == 0 || slices.ContainsFunc(r.Commands(), api.Command.WasNotFound) {
		message += ". " + verify.WhereProfilesAre(s.Environ)
	}
	log := mostRelevantLog(r.Profiles)
	switch {
	case v.runVerdict(r, r.Profiles).level() == levelPassed:
		s.showMessage(protocol.MessageTypeInfo, message)
	case r.Status != api.Failed || log == "" || !v.client.messageButtons:
		s.showMessage(protocol.MessageTypeWarning, message)
	case s.offer(s.workCtx, message, "Show Log"):
		if err := s.openLog(s.workCtx, v, log); err != nil {
			s.showMessage(protocol.MessageTypeWarning, err.Error())
		}
	}
}

// runWithProgress runs the commands under a progress bar that can cancel them.
func (s *server) runWithProgress(ctx context.Context, request verify.Request, token string) (*api.Run, error) {
	editor := s.view().client
	token = s.createProgress(ctx, token)
	title := "Verifying " + s.view().verifySubject(request)
	s.sendProgress(token, &protocol.WorkDoneProgressBegin{Kind: "begin", Title: editor.plainLabel(title), Cancellable: new(true)})
	defer s.sendProgress(token, &protocol.WorkDoneProgressEnd{Kind: "end"})
	return s.runner.Verify(ctx, request, func(step *api.Run) {
		commands := step.Commands()
		if i := slices.IndexFunc(commands, func(c api.Command) bool { return c.Status == api.Running }); i >= 0 {
			doing := cmp.Or(verify.Activity(commands[i]), oneLine(commands[i].Text, maxCommandRunes))
			message := editor.plainLabel(summary.Step(api.Progress{Message: doing, Done: i + 1, Total: len(commands)}))
			s.sendProgress(token, &protocol.WorkDoneProgressReport{Kind: "report", Message: &message, Cancellable: new(true)})
		}
	})
}

func (v *view) verifySubject(request verify.Request) string {
	if p := request.Proposal; p != nil {
		return "the patch " + v.byWhom(p.Root, p.Author)
	}
	return v.folderName(fspath.FromOS(request.Dir))
}

// verifyTarget finds the directory that a target means, and its proposal unless it means the real tree.
func (v *view) verifyTarget(t target) (fspath.Abs, *overlay.Proposal, error) {
	switch {
	case t.Root != "" && t.ProposalID != "":
		return "", nil, errors.New("verify takes a root or a proposalId, not both")
	case t.Root != "":
		root, err := v.allowedRoot(t.Root)
		return root, nil, err
	case t.ProposalID != "" || len(v.proposals) > 0:
		p, err := v.proposal(t)
		if err != nil {
			return "", nil, err
		}
		return p.Root, p, nil
	case len(v.folders) == 0:
		return "", nil, errors.New("there is nothing to verify: no patch is proposed, and no folder is open")
	}
	return v.folders[0].path, nil, nil
}

// allowedRoot accepts a path or a file URI that is in one of the folders, or is the root of something that the editor is shown.
func (v *view) allowedRoot(named string) (fspath.Abs, error) {
	root := cmp.Or(realPath(named), pathOf(uri.URI(named)))
	if root == "" {
		return "", fmt.Errorf("the root %q is neither an absolute path nor a file URI", named)
	}
	if slices.ContainsFunc(v.folders, func(f folder) bool { return f.path.Contains(root) }) ||
		slices.ContainsFunc(v.runs, func(r *locatedRun) bool { return r.Root == root }) ||
		slices.ContainsFunc(v.proposals, func(p *overlay.Proposal) bool { return p.Root == root }) {
		return root, nil
	}
	return "", fmt.Errorf("%s is outside the editor's folders; open it to verify it", named)
}
