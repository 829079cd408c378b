package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/patch"
	"shadowlens/internal/project"
)

type initOptions struct {
	root                        string
	user, tests, dryRun, remove bool
}

func (a *app) initCommand() *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:   "init CLIENT",
		Short: "Register with a coding agent, in this project or for all of yours",
		Long: `Add the MCP server and the hooks to a coding agent's files in this project, or with --user
to your own. Entries that an earlier release wrote are brought up to date.
Whatever else those files hold is kept, as are your changes to shadowlens's entries.

CLIENT is one of ` + strings.Join(agentconfig.Names(), ", ") + `. VS Code gets only the server.

At a terminal it then asks whether to trust the project, as ` + "`shadowlens trust`" + ` does.`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: agentconfig.Names(),
		RunE: action(func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return refuse("name a client: one of %s", strings.Join(agentconfig.Names(), ", "))
			}
			return a.initClient(args[0], options)
		}),
	}
	rootFlag(cmd, &options.root)
	cmd.Flags().BoolVar(&options.user, "user", false, "write the client's settings for you, which hold in every project")
	cmd.Flags().BoolVar(&options.tests, "tests", false, "have the hooks run the affected tests at a turn's end, in a trusted project")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "show what would change, and write nothing")
	cmd.Flags().BoolVar(&options.remove, "remove", false, "take shadowlens out of the client's files")
	cmd.MarkFlagsMutuallyExclusive("user", "root")
	cmd.MarkFlagsMutuallyExclusive("tests", "remove")
	return cmd
}

func (a *app) initClient(name string, options initOptions) error {
	client, err := agentconfig.Find(name)
	if err != nil {
		return refuse("%w", err)
	}
	if options.tests && client.ServerOnly {
		return refuse("--tests is a flag of the hooks, and %s gets none", client.Title)
	}
	plan, err := a.planInit(client, options)
	if err != nil {
		return err
	}
	if !options.dryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
	}

	p := a.newPage(a.Stdout)
	for _, change := range plan.Changes {
		if options.dryRun {
			addDiff(p, a.scrub(patch.Diff([]patch.Change{asPatch(change)})))
		} else {
			p.Line(format.Plain.Of(pastTense(change.Action)), format.Bold.Of(plan.Name(change)))
		}
		a.warnOfLeftovers(plan.Name(change), change)
	}
	if why := a.whyAgentMissesProgram(client.Title); why != "" && !options.remove {
		a.warn(why)
	}
	p.Gap()
	addInitVerdict(p, client, plan, options)
	if options.remove || options.dryRun {
		return p.Print(a.Stdout)
	}
	addNextSteps(p, client, options)
	if err := p.Print(a.Stdout); err != nil || options.user {
		return err
	}
	return a.offerTrust(plan.Root)
}

func (a *app) planInit(client agentconfig.Client, options initOptions) (plan agentconfig.Plan, err error) {
	scope := agentconfig.User(a.Environ)
	where := ""
	if !options.user {
		root, err := a.projectDir(options.root)
		if err != nil {
			return plan, err
		}
		scope = agentconfig.Project(root)
		where = " in " + root.OS()
	}
	if options.remove {
		plan, err = client.Remove(scope)
	} else {
		wanted := a.agentOptions()
		wanted.Tests = options.tests
		plan, err = client.Add(scope, wanted)
	}
	if err != nil {
		return plan, refuse("%w\nNothing was written%s.", err, where)
	}
	return plan, nil
}

func (a *app) agentOptions() agentconfig.Options {
	return agentconfig.Options{Variables: config.Variables(a.Core.Catalog().ToolNames())}
}

// projectDir resolves --root. In the home directory, a client would take the files for its settings in every project.
func (a *app) projectDir(named string) (fspath.Abs, error) {
	current, err := os.Getwd()
	if err != nil && !filepath.IsAbs(named) {
		return "", refuse("find the current directory: %w", err)
	}
	dir, err := project.Locate(named, fspath.FromOS(current), a.Environ)
	const remedy = "is not a project: run this in a project, name one with --root, or pass --user"
	switch {
	case err != nil:
		return "", refuse("find the project: %w", err)
	case dir == fspath.Top:
		return "", refuse("/ " + remedy)
	case isSameFile(dir.OS(), config.Home(a.Environ)):
		return "", refuse("the home directory " + remedy)
	}
	return dir, nil
}

// isSameFile also knows two names that differ only in case, where the file system ignores case.
func isSameFile(one, other string) bool {
	oneInfo, oneErr := os.Stat(one)
	otherInfo, otherErr := os.Stat(other)
	return oneErr == nil && otherErr == nil && os.SameFile(oneInfo, otherInfo)
}
