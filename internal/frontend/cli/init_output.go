package cli

import (
	"fmt"
	"strings"

	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/patch"
)

func (a *app) warnOfLeftovers(name string, change agentconfig.Change) {
	if change.StillCalls {
		a.warn(name + " keeps a call of `shadowlens hook` that is joined to another command. Take it out by hand.")
	}
	if change.KeptFor != "" {
		a.warn(name + " keeps the server, since " + change.KeptFor + " reads it too.")
	}
	if change.Edited {
		a.warn(name + " differs from what `shadowlens init` writes, so it was left alone. Delete it if you do not need your version.")
	}
}

func asPatch(change agentconfig.Change) patch.Change {
	c := patch.Change{OldPath: change.Path, NewPath: change.Path, Old: []byte(change.Before), New: []byte(change.After)}
	switch change.Action {
	case agentconfig.Create:
		c.OldPath = ""
	case agentconfig.Delete:
		c.NewPath = ""
	}
	return c
}

func pastTense(action agentconfig.Action) string {
	return map[agentconfig.Action]string{
		agentconfig.Keep: "unchanged ", agentconfig.Create: "created   ", agentconfig.Update: "updated   ", agentconfig.Delete: "deleted   ",
	}[action]
}

func addDiff(p *format.Page, text string) {
	for line := range strings.Lines(text) {
		colour := map[byte]format.Style{'+': format.Green, '-': format.Red, '@': format.Blue, 'd': format.Bold}[line[0]]
		p.Line(colour.Of(strings.TrimRight(line, "\r\n")))
	}
}

func addInitVerdict(p *format.Page, client agentconfig.Client, plan agentconfig.Plan, options initOptions) {
	changes := plan.HasChanges()
	where := client.Title + " in " + plan.Root.OS() + "."
	if options.user {
		where = client.Title + " in all your projects."
	}
	switch {
	case options.dryRun && changes:
		p.Line(format.Plain.Of("Nothing was written. Run this without --dry-run to make these changes for " + where))
	case options.remove && changes:
		p.Line(format.Green.Of("✓ "), format.Plain.Of("Removed from "+where))
		p.Line(format.Bold.Of("Next: "), format.Plain.Of("restart "+client.Title+" if it is running."))
	case options.remove:
		p.Line(format.Plain.Of("Nothing to remove for " + where))
	case changes:
		p.Line(format.Green.Of("✓ "), format.Plain.Of("Registered with "+where))
	default:
		p.Line(format.Green.Of("✓ "), format.Plain.Of("Already registered with "+where))
	}
}

// addNextSteps says what init cannot do for the person.
func addNextSteps(p *format.Page, client agentconfig.Client, options initOptions) {
	step := client.NextStep
	if options.user {
		step = client.UserStep
	}
	p.Line(format.Bold.Of("Next: "), format.Plain.Of(step))
	p.Line(format.Bold.Of("Tools: "), format.Plain.Of(client.Approval))
	if options.tests {
		p.Line(format.Bold.Of("Tests: "), format.Plain.Of("they run only in a project that you have trusted with `shadowlens trust`."))
	}
	if client.MissedBelowRoot != "" && !options.user {
		p.Line(format.Yellow.Of("Note: "), format.Plain.Of(fmt.Sprintf(
			"started in a subdirectory, %s does not load %s. `shadowlens init %s --user`, or the plugin, works from anywhere.",
			client.Title, client.MissedBelowRoot, client.Name)))
	}
}
