package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/rundir"
	"shadowlens/internal/base/text"
	"shadowlens/internal/config"
	"shadowlens/internal/daemon/client"
	"shadowlens/internal/daemon/wire"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/project"
	"shadowlens/internal/toolchain"
	"shadowlens/internal/trust"
)

func (a *app) doctorCommand() *cobra.Command {
	var root string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find faults in the tools, the Python environment, the configuration and the daemon",
		Long: `Show the tools, the checkers, the Python environment and the configuration that a
check in this workspace would use, whether it is trusted, what verify would run,
and each fault with its remedy.

Exit status: 0 no fault (there may be warnings), 1 a fault.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              action(func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), root, asJSON) }),
	}
	rootFlag(cmd, &root)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON")
	return cmd
}

// doctorReport is what `doctor --json` prints.
type doctorReport struct {
	Ready     bool               `json:"ready"`
	Trust     *trust.Status      `json:"trust"`
	Checkers  []api.CheckerState `json:"checkers"`
	Diagnoses []format.Diagnosis `json:"diagnoses"`
}

func (a *app) doctor(ctx context.Context, root string, asJSON bool) error {
	var all []format.Diagnosis
	var inspection *api.Inspection
	err := a.withCaller(ctx, func(ctx context.Context, caller api.Caller) (err error) {
		engine := a.newEngine() // it is this process's set-up that is in question
		defer engine.Close()
		target := api.Target{Caller: caller, Root: root}
		inspection, err = engine.Inspect(ctx, target)
		if err != nil {
			return err
		}
		all = slices.Concat(a.diagnoseTools(ctx, untrustedDir(root, caller), inspection), diagnoseWorkspace(inspection))
		if status := inspection.Trust; status != nil {
			all = append(all, diagnoseTrust(status), diagnoseConfinement(status))
		}
		all = append(all, diagnoseCheckers(inspection.Checkers)...)
		if inspection.ConfigIssue == nil {
			all = append(all, a.diagnoseVerify(ctx, root, caller))
		}
		all = append(all, a.diagnoseAgents(untrustedDir(root, caller))...)
		all = append(all, diagnoseRuntimeDir(config.RuntimeDir(a.Environ)), a.diagnoseDaemon(ctx, target))
		return ctx.Err()
	})
	if err != nil {
		return err
	}

	for i := range all {
		all[i].Detail = a.scrub(all[i].Detail)
	}
	p := a.newPage(a.Stdout)
	ready := p.Diagnoses(all)
	if asJSON {
		report := doctorReport{Ready: ready, Trust: inspection.Trust, Checkers: inspection.Checkers, Diagnoses: all}
		_, err = a.Stdout.Write(format.JSON(report))
	} else {
		err = p.Print(a.Stdout)
	}
	if err != nil {
		return err
	}
	if !ready {
		return &exit{status: exitFault}
	}
	return nil
}

// untrustedDir returns the directory from which no tool may run. The inspection's root will not do: the workspace's
// own settings can redact it. The home directory and / are never workspaces, and would take the user's tools with them.
func untrustedDir(named string, caller api.Caller) fspath.Abs {
	root, err := project.Locate(named, caller.Dir, caller.Environ)
	if err != nil || project.IsTooWide(root, caller.Environ) {
		return ""
	}
	return root
}

// node is not a checker, but npm's pyright runs on it.
const node toolchain.Tool = "node"

func (a *app) diagnoseTools(ctx context.Context, root fspath.Abs, inspection *api.Inspection) []format.Diagnosis {
	tools := toolchain.NewFinder(a.Core.Catalog()).Find(a.Environ, root, a.settings)
	// The inspection also lists the optional tools that this workspace needs.
	wanted := tools.Wanted()
	for name := range inspection.CommandAvailability {
		wanted = append(wanted, toolchain.Tool(name))
	}

	var all []format.Diagnosis
	for _, tool := range lists.Union(wanted) {
		all = append(all, a.diagnoseTool(ctx, tools, tool))
	}
	// If pyright needs the node that is missing, pyright has the fault.
	runtime := a.diagnoseTool(ctx, tools, node)
	runtime.Health = min(runtime.Health, format.Warning)
	all = append(all, runtime)
	for _, refusal := range tools.Decisions() {
		all = append(all, format.Neutral.Row("", refusal))
	}
	return all
}

func (a *app) diagnoseTool(ctx context.Context, tools *toolchain.Set, tool toolchain.Tool) format.Diagnosis {
	owner, isChecker := a.Core.Catalog().PackageOf(tool)
	path, err := tools.Path(ctx, tool)
	if missing, ok := errors.AsType[*toolchain.MissingError](err); ok {
		if owner.Optional {
			return format.Warning.Row(string(tool), missing.Reason) // another checker answers in its place
		}
		return format.Fault.Row(string(tool), missing.Reason)
	}
	version, err := tools.Version(ctx, tool)
	if err != nil {
		return format.Fault.Row(string(tool), err.Error()+"; reinstall it")
	}
	detail := version + "  " + path
	if old, ok := errors.AsType[*toolchain.MissingError](tools.TooOld(ctx, tool)); ok {
		return format.Warning.Row(string(tool), detail+"\nChecks fall back to the slower command line: "+old.Reason+".")
	}
	if isChecker && version != owner.Version {
		detail += "  (shadowlens is tested with " + owner.Version + ")"
	}
	return format.Healthy.Row(string(tool), detail)
}

func diagnoseWorkspace(inspection *api.Inspection) []format.Diagnosis {
	if inspection.ConfigIssue != nil {
		return []format.Diagnosis{format.Fault.Row("workspace", *inspection.ConfigIssue)}
	}
	workspace := format.Healthy.Row("workspace", inspection.WorkspaceRoot+"  ("+text.Counted(inspection.PythonFileCount, "Python file")+")")
	if inspection.PythonFileCount == 0 {
		workspace.Health = format.Warning
		workspace.Detail += "\nRun this in a Python project, or name one with --root."
	}
	configuration := format.Healthy.Row("configuration", cmp.Or(strings.Join(inspection.ConfigFiles, ", "), "the defaults"))
	return []format.Diagnosis{workspace, configuration, diagnosePython(inspection.PythonEnvironment)}
}

func diagnosePython(environment *api.PythonEnvironment) format.Diagnosis {
	const cure = "\nAn import that does not resolve hides what a patch breaks through it." +
		"\nInstall the project's dependencies in .venv: `uv sync`, or `python3 -m venv .venv && .venv/bin/pip install -e .`"
	if environment == nil {
		return format.Fault.Row("python", "no environment was found"+cure)
	}
	detail := environment.Version + "  " + environment.Path
	reason := "\nIt was chosen because " + environment.Reason + "."
	if !isVirtual(fspath.FromOS(environment.Path)) {
		return format.Warning.Row("python", detail+"  (the system's, not the project's)"+reason+cure)
	}
	return format.Healthy.Row("python", detail+reason+"\nIf a check notes unresolved_imports, install those packages here, "+
		"or name their source in pyright's extraPaths.")
}

func isVirtual(prefix fspath.Abs) bool {
	return osutil.Exists(prefix.Child("pyvenv.cfg")) || osutil.Exists(prefix.Child("conda-meta"))
}

// diagnoseDaemon starts the daemon as a check would, since nothing else shows that it can start.
func (a *app) diagnoseDaemon(ctx context.Context, target api.Target) format.Diagnosis {
	const subject = "daemon"
	if a.noDaemon {
		return format.Neutral.Row(subject, "not used, because of --no-daemon")
	}
	var notice string
	shared := a.newClient(func(text string) { notice = text })
	defer shared.Close()
	mismatch, err := shared.ToolMismatch(ctx, target)
	runtimeDir := config.RuntimeDir(a.Environ)
	if notice != "" {
		return format.Warning.Row(subject, notice+"\nIn a sandbox, allow unix sockets in "+runtimeDir.OS()+".")
	}
	status, queryErr := client.Query(ctx, runtimeDir)
	if err := cmp.Or(err, queryErr); err != nil {
		return format.Warning.Row(subject, err.Error()+"\nSee "+wire.LogPath(runtimeDir).OS()+", and run `shadowlens daemon stop`.")
	}
	if mismatch != "" {
		return format.Warning.Row(subject, describeDaemon(status)+"\nChecks from here start a pyright of their own: "+mismatch+
			".\nAfter `shadowlens daemon stop`, the next check starts a daemon with its own tools.")
	}
	return format.Healthy.Row(subject, describeDaemon(status))
}

// diagnoseRuntimeDir does what every check does first: it makes a directory there.
func diagnoseRuntimeDir(dir fspath.Abs) format.Diagnosis {
	const subject = "runtime directory"
	scratch, err := rundir.NewScratch(dir, "doctor")
	if err == nil {
		err = scratch.Remove()
	}
	if err != nil {
		return format.Fault.Row(subject, err.Error())
	}
	return format.Healthy.Row(subject, dir.OS())
}
