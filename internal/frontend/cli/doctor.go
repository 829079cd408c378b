package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/toolchain"
)

func (a *app) doctorCommand() *cobra.Command {
	var root string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find faults in the tools, the Python environment, the configuration and the daemon",
		Long: `Show the tools, the Python environment and the configuration that a check in this
workspace would use, and each fault with its remedy.

Exit status: 0 no fault (there may be warnings), 1 a fault.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), root) }),
	}
	rootFlag(cmd, &root)
	return cmd
}

func (a *app) doctor(ctx context.Context, root string) error {
	var all []diagnosis
	err := a.withCaller(ctx, func(ctx context.Context, caller api.Caller) error {
		manager := a.newManager() // it is this process's set-up that is in question
		defer manager.Close()
		target := api.Target{Caller: caller, Root: root}
		inspection, err := manager.Inspect(ctx, target)
		if err != nil {
			return err
		}
		all = slices.Concat(a.diagnoseTools(ctx, untrustedDir(root, caller)), diagnoseWorkspace(inspection))
		all = append(all, diagnoseRuntimeDir(string(config.RuntimeDir(a.Environ))), a.diagnoseDaemon(ctx, target))
		return ctx.Err()
	})
	if err != nil {
		return err
	}

	for i := range all {
		all[i].detail = a.scrub(all[i].detail)
	}
	p := a.newPage(a.Stdout)
	p.diagnoses(all)
	if err := p.print(a.Stdout); err != nil {
		return err
	}
	if count(all, faulty) > 0 {
		return &exit{status: exitFault}
	}
	return nil
}

// untrustedDir returns the directory from which no tool may run. The inspection's root will not do: the workspace's
// own settings can redact it. The home directory and / are never workspaces, and would take the user's tools with them.
func untrustedDir(root string, caller api.Caller) string {
	home := config.Home(caller.Environ)
	if rest, ok := strings.CutPrefix(root+"/", "~/"); ok && home != "" {
		root = home + "/" + rest
	} else if !filepath.IsAbs(root) {
		root = caller.Dir.OS() + "/" + root
	}
	root, _ = filepath.EvalSymlinks(root)
	if home, _ := filepath.EvalSymlinks(home); root == home || root == "/" {
		return ""
	}
	return root
}

// node is not a checker, but npm's pyright runs on it.
const node toolchain.Tool = "node"

func (a *app) diagnoseTools(ctx context.Context, root string) []diagnosis {
	tools := toolchain.NewFinder(a.Core.Catalog()).Find(a.Environ, fspath.Abs(root), a.settings)
	var all []diagnosis
	for _, tool := range slices.Sorted(slices.Values(tools.Wanted())) {
		all = append(all, a.diagnoseTool(ctx, tools, tool))
	}
	// If pyright needs the node that is missing, pyright has the fault.
	runtime := a.diagnoseTool(ctx, tools, node)
	runtime.health = min(runtime.health, doubtful)
	all = append(all, runtime)
	for _, refusal := range tools.Decisions() {
		all = append(all, diagnosis{health: noted, detail: refusal})
	}
	return all
}

func (a *app) diagnoseTool(ctx context.Context, tools *toolchain.Set, tool toolchain.Tool) diagnosis {
	path, err := tools.Path(ctx, tool)
	if missing, ok := errors.AsType[*toolchain.MissingError](err); ok {
		return diagnosis{faulty, string(tool), missing.Reason}
	}
	version, err := tools.Version(ctx, tool)
	if err != nil {
		return diagnosis{faulty, string(tool), err.Error() + "; reinstall it"}
	}
	detail := version + "  " + path
	if old, ok := errors.AsType[*toolchain.MissingError](tools.TooOld(ctx, tool)); ok {
		return diagnosis{doubtful, string(tool), detail + "\nChecks fall back to the slower command line: " + old.Reason + "."}
	}
	if owner, ok := a.Core.Catalog().PackageOf(tool); ok && version != owner.Version {
		detail += "  (shadowlens is tested with " + owner.Version + ")"
	}
	return diagnosis{sound, string(tool), detail}
}

func diagnoseWorkspace(inspection *api.Inspection) []diagnosis {
	if inspection.ConfigIssue != nil {
		return []diagnosis{{faulty, "workspace", *inspection.ConfigIssue}}
	}
	workspace := diagnosis{sound, "workspace", inspection.WorkspaceRoot + "  (" + text.Counted(inspection.PythonFileCount, "Python file") + ")"}
	if inspection.PythonFileCount == 0 {
		workspace.health = doubtful
		workspace.detail += "\nRun this in a Python project, or name one with --root."
	}
	configuration := diagnosis{sound, "configuration", cmp.Or(strings.Join(inspection.ConfigFiles, ", "), "the defaults")}
	return []diagnosis{workspace, configuration, diagnosePython(inspection.PythonEnvironment)}
}

func diagnosePython(environment *api.PythonEnvironment) diagnosis {
	const cure = "\nAn import that does not resolve hides what a patch breaks through it." +
		"\nInstall the project's dependencies in .venv: `uv sync`, or `python3 -m venv .venv && .venv/bin/pip install -e .`"
	if environment == nil {
		return diagnosis{faulty, "python", "no environment was found" + cure}
	}
	detail := environment.Version + "  " + environment.Path
	if !isVirtual(environment.Path) {
		return diagnosis{doubtful, "python", detail + "  (the system's, not the project's)" + cure}
	}
	return diagnosis{sound, "python", detail + "\nIf a check notes unresolved_imports, install those packages here, " +
		"or name their source in pyright's extraPaths."}
}

func isVirtual(prefix string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(marker string) bool {
		_, err := os.Stat(filepath.Join(prefix, marker))
		return err == nil
	})
}

// diagnoseDaemon starts the daemon as a check would, since nothing else shows that it can start.
func (a *app) diagnoseDaemon(ctx context.Context, target api.Target) diagnosis {
	const subject = "daemon"
	if a.noDaemon {
		return diagnosis{noted, subject, "not used, because of --no-daemon"}
	}
	var notice string
	shared := a.newClient(func(text string) { notice = text })
	defer shared.Close()
	objection, err := shared.ToolMismatch(ctx, target)
	runtimeDir := config.RuntimeDir(a.Environ)
	if notice != "" {
		return diagnosis{doubtful, subject, notice + "\nIn a sandbox, allow unix sockets in " + runtimeDir.OS() + "."}
	}
	status, queryErr := client.Query(ctx, runtimeDir)
	if err := cmp.Or(err, queryErr); err != nil {
		return diagnosis{doubtful, subject, err.Error() + "\nSee " + wire.LogPath(runtimeDir).OS() + ", and run `shadowlens daemon stop`."}
	}
	if objection != "" {
		return diagnosis{doubtful, subject, describeDaemon(status) + "\nChecks from here start a pyright of their own: " + objection +
			".\nAfter `shadowlens daemon stop`, the next check starts a daemon with its own tools."}
	}
	return diagnosis{sound, subject, describeDaemon(status)}
}

// diagnoseRuntimeDir does what every check does first: it makes a directory there.
func diagnoseRuntimeDir(dir string) diagnosis {
	const subject = "runtime directory"
	scratch, err := rundir.NewScratch(fspath.Abs(dir), "doctor")
	if err == nil {
		err = scratch.Remove()
	}
	if err != nil {
		return diagnosis{faulty, subject, err.Error()}
	}
	return diagnosis{sound, subject, dir}
}
