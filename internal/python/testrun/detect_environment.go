package testrun

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
	"shadowlens/internal/project"
	"shadowlens/internal/python/basedpyright"
	pyrightconfig "shadowlens/internal/python/pyright/config"
	"shadowlens/internal/suite"
	"shadowlens/internal/vfs"
)

// configuredEnvironment returns the environment that pyright's settings name, or "". A fault in them is for a check to report.
func configuredEnvironment(p suite.Project) fspath.Abs {
	settings, err := pyrightconfig.Load(vfs.Unscanned(project.Project{Root: p.Dir, Config: p.Config}), basedpyright.Dialect())
	if err != nil {
		return ""
	}
	return settings.Venv
}

// activated returns the caller's variables as they would be after activating the environment. No script of its own is run.
func (d *detection) activated() []string {
	e := d.environment
	if !e.Isolated || e.Bin == "" {
		return d.environ
	}
	environ := withoutVariables(d.environ, "VIRTUAL_ENV", "PYTHONHOME")
	environ = withVariable(environ, "PATH", pathList(e.Bin.OS(), config.Lookup(environ, "PATH")))
	switch prefix := fspath.FromOS(e.Path); {
	case osutil.Exists(prefix.Child("pyvenv.cfg")):
		return withVariable(environ, "VIRTUAL_ENV", e.Path)
	case osutil.Exists(prefix.Child("conda-meta")):
		return withVariable(environ, "CONDA_PREFIX", e.Path)
	}
	return environ
}

// withSources puts src on PYTHONPATH for a project that keeps its code there, and is not installed.
func (d *detection) withSources(environ []string) []string {
	modules := d.files.modulesIn("src")
	if len(modules) == 0 || d.files.isPackage("src") || slices.ContainsFunc(modules, d.environment.Has) {
		return environ
	}
	return withVariable(environ, "PYTHONPATH", pathList(config.Lookup(environ, "PYTHONPATH"), d.files.Root.Child("src").OS()))
}

// python returns the name by which the activated PATH leads to the interpreter.
func (d *detection) python() string {
	if d.environment.Isolated && d.environment.Python != "" {
		return d.environment.Python.Base()
	}
	return "python3"
}

func (d *detection) hasProgram(name string) bool {
	return d.environment.Isolated && d.environment.Bin != "" && osutil.CanExecute(d.environment.Bin.Child(name))
}

// obstacle returns nil if the environment has an interpreter, and the module if one is named.
func (d *detection) obstacle(module string) error {
	e := d.environment
	switch {
	case e.Path == "":
		return fmt.Errorf("no Python was found to run the tests; install one, and %s", d.remedy(module))
	case e.Python == "" || !osutil.CanExecute(e.Python):
		return fmt.Errorf("the environment %s has no working interpreter; delete it, and make it again", e.Path)
	case module == "" || e.Has(module) || d.hasProgram(module):
		return nil
	case !e.Isolated:
		return fmt.Errorf("the tests need %s, but no environment of the project's was found, and %s lacks it; activate one, or %s",
			module, e.Python, d.remedy(module))
	}
	return fmt.Errorf("the tests need %s, which is not installed in %s (chosen because %s); %s", module, e.Path, e.Reason, d.remedy(module))
}

// environmentNotes warns of a project that has dependencies, and no environment.
func (d *detection) environmentNotes() []string {
	if d.environment.Isolated || d.managerCommand() == "" && d.requirements() == "" {
		return nil
	}
	return []string{fmt.Sprintf("No environment of the project's was found, so the tests run with %s. Activate one, or %s.",
		d.environment.Python, d.remedy(""))}
}

// managers gives the files that show a project manager other than uv, and its command that fills the environment.
var managers = []struct{ file, install string }{
	{"poetry.lock", "poetry install"}, {"pdm.lock", "pdm install"}, {"pixi.lock", "pixi install"}, {"pixi.toml", "pixi install"},
	{"Pipfile", "pipenv install --dev"},
}

func (d *detection) managerCommand() string {
	for _, manager := range managers {
		if d.files.has(manager.file) {
			return manager.install
		}
	}
	return ""
}

// requirements returns the file that most likely lists what the tests need, or "".
func (d *detection) requirements() string {
	return d.files.firstMatch([]string{"*test*requirements.txt", "requirements*test*.txt", "requirements*dev*.txt", "requirements.txt"})
}

// remedy says how to get an environment that holds the project's dependencies, and a module if one is named.
func (d *detection) remedy(module string) string {
	if command := d.managerCommand(); command != "" {
		return "run `" + command + "`"
	}
	if d.environment.Isolated {
		return "install it there, with the project's other dependencies"
	}
	install := []string{"python3 -m venv .venv && .venv/bin/pip install"}
	if file := d.requirements(); file != "" {
		install = append(install, "-r", file)
	} else if d.files.has(project.SettingsFile) || d.files.has("setup.py") {
		install = append(install, "-e", ".")
	}
	return "run `" + strings.TrimSpace(strings.Join(append(install, module), " ")) + "`"
}

func withoutVariables(environ []string, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(keys, key)
	})
}

func withVariable(environ []string, key, value string) []string {
	return append(withoutVariables(environ, key), key+"="+value)
}

// pathList leaves out an empty part, which would stand for the working directory.
func pathList(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ":")
}
