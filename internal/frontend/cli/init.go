package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/agentconfig"
	"shadowlens/internal/patch"
)

type initOptions struct {
	root           string
	dryRun, remove bool
}

func (a *app) initCommand() *cobra.Command {
	var options initOptions
	cmd := &cobra.Command{
		Use:   "init CLIENT",
		Short: "Register with a coding agent in this project",
		Long: `Add the MCP server and the hooks to a coding agent's files in this project.
Whatever else those files hold is kept, as are your changes to shadowlens's entries.

CLIENT is one of ` + strings.Join(agentconfig.Names(), ", ") + `. VS Code gets only the server.`,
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
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "show what would change, and write nothing")
	cmd.Flags().BoolVar(&options.remove, "remove", false, "take shadowlens out of the client's files")
	return cmd
}

func (a *app) initClient(name string, options initOptions) error {
	client, err := agentconfig.Find(name)
	if err != nil {
		return refuse("%w", err)
	}
	root, err := a.projectDir(options.root)
	if err != nil {
		return err
	}
	makePlan := client.Add
	if options.remove {
		makePlan = client.Remove
	}
	plan, err := makePlan(fspath.FromOS(root))
	if err != nil {
		return refuse("%w\nNothing was written in %s.", err, root)
	}
	if !options.dryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
	}

	p := a.newPage(a.Stdout)
	for _, change := range plan.Changes {
		if options.dryRun {
			p.diff(a.scrub(patch.Diff([]patch.Change{asPatch(change)})))
		} else {
			p.line(plain.of(pastTense(change.Action)), bold.of(string(change.Path)))
		}
		if change.StillCalls {
			a.warn(string(change.Path) + " keeps a call of `shadowlens hook` that is joined to another command. Take it out by hand.")
		}
	}
	if !options.remove && !a.isOnPath(agentconfig.Program) {
		a.warn("`shadowlens` is not on PATH, so " + client.Title + " will not find it. Add " + filepath.Dir(a.Executable) + " to PATH.")
	}
	p.gap()
	p.initVerdict(client, plan, options)
	return p.print(a.Stdout)
}

// projectDir resolves --root. In the home directory, a client would take the files for its settings in every project.
func (a *app) projectDir(given string) (string, error) {
	dir, home := cmp.Or(given, "."), config.Home(a.Environ)
	if rest, ok := strings.CutPrefix(dir+"/", "~/"); ok && home != "" {
		dir = home + "/" + rest
	}
	if !filepath.IsAbs(dir) {
		current, err := os.Getwd()
		if err != nil {
			return "", refuse("find the current directory: %w", err)
		}
		dir = current + "/" + dir // not cleaned, since .. may follow a symlink
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", refuse("find the project: %w", err)
	}
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return "", refuse("%s is not a directory", dir)
	}
	const remedy = "run this in a project, or name one with --root"
	if dir == "/" {
		return "", refuse("/ is not a project: " + remedy)
	}
	if homeInfo, err := os.Stat(home); err == nil && os.SameFile(info, homeInfo) {
		return "", refuse("the home directory is not a project: " + remedy)
	}
	return dir, nil
}

func (a *app) isOnPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(config.Lookup(a.Environ, "PATH")), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, program))
		return filepath.IsAbs(dir) && err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}

func (a *app) warn(message string) {
	p := a.newPage(a.Stderr)
	p.item(yellow.of("warning: "), plain.of(a.scrub(message)))
	_ = p.print(a.Stderr) // there is nowhere left to say that this failed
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

func (p *page) diff(text string) {
	for line := range strings.Lines(text) {
		colour := map[byte]style{'+': green, '-': red, '@': blue, 'd': bold}[line[0]]
		p.line(colour.of(strings.TrimRight(line, "\r\n")))
	}
}

func (p *page) initVerdict(client agentconfig.Client, plan agentconfig.Plan, options initOptions) {
	changes := slices.ContainsFunc(plan.Changes, func(c agentconfig.Change) bool { return c.Action != agentconfig.Keep })
	where := client.Title + " in " + plan.Root.OS() + "."
	switch {
	case options.dryRun && changes:
		p.line(plain.of("Nothing was written. Run this without --dry-run to make these changes for " + where))
	case options.remove && changes:
		p.line(green.of("✓ "), plain.of("Removed from "+where))
		p.line(bold.of("Next: "), plain.of("restart "+client.Title+" if it is running."))
	case options.remove:
		p.line(plain.of("Nothing to remove for " + where))
	case changes:
		p.line(green.of("✓ "), plain.of("Registered with "+where))
	default:
		p.line(green.of("✓ "), plain.of("Already registered with "+where))
	}
	if !options.remove && !options.dryRun {
		p.line(bold.of("Next: "), plain.of(client.NextStep))
	}
}
