package env

import (
	"slices"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
)

// Has reports whether a top-level module or regular package can be imported in the environment.
func (e *Env) Has(module string) bool {
	return slices.Contains(e.Own, module) ||
		slices.ContainsFunc(e.SearchPaths, func(dir string) bool { return holdsModule(fspath.FromOS(dir), module) })
}

// IsStandard reports whether the standard library has a top-level module that a file of that name would hide.
func (e *Env) IsStandard(module string) bool {
	return slices.ContainsFunc(e.standard, func(dir fspath.Abs) bool { return holdsModule(dir, module) })
}

func holdsModule(dir fspath.Abs, module string) bool {
	return osutil.Exists(dir.Child(module+".py")) || osutil.Exists(dir.Child(module).Child("__init__.py"))
}
