package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

const internal = "shadowlens/internal/"

// mustNotKnow gives, for each folder, the folders that its source may not import, not even through other packages.
func mustNotKnow() map[string][]string {
	outer := []string{"frontend", "daemon", "app"}
	core := []string{"engine", "check", "python"}
	belowAPI := slices.Concat(outer, core, []string{"api", "admit", "vfs", "verify"})
	return map[string][]string{
		"base":           slices.Concat(belowAPI, []string{"patch", "finding", "config", "project", "toolchain", "trust", "git"}),
		"patch":          belowAPI,
		"finding":        belowAPI,
		"config":         belowAPI,
		"project":        belowAPI,
		"toolchain":      belowAPI,
		"trust":          belowAPI,
		"git":            belowAPI,
		"vfs":            slices.Concat(outer, core, []string{"api", "admit", "verify"}),
		"api":            slices.Concat(outer, core, []string{"admit", "vfs", "verify"}),
		"admit":          slices.Concat(outer, core, []string{"vfs", "verify"}),
		"suite":          slices.Concat(outer, core, []string{"verify"}),
		"check":          slices.Concat(outer, []string{"engine", "python", "verify"}),
		"python":         slices.Concat(outer, []string{"engine", "verify"}),
		"python/imports": {"python/pyright"},
		"engine":         slices.Concat(outer, []string{"python", "verify"}),
		"verify":         slices.Concat(outer, core),
		// The daemon never runs a project's code, which verify does.
		"daemon":   slices.Concat(core, []string{"frontend", "app", "verify"}),
		"frontend": slices.Concat(core, []string{"app"}),
		"app":      {"frontend", "daemon", "verify"},
		// These hold tests and their helpers.
		"testenv": nil,
		"e2e":     nil,
		"compat":  nil,
		"bench":   nil,
	}
}

func isUnder(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", internal+folder+"/") }

// sourceImports returns what each package below internal imports, on any platform, leaving out its tests.
func sourceImports(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	testenv.Must(t, fs.WalkDir(os.DirFS("../../internal"), ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../internal/"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := internal + path.Dir(file)
		imports[pkg] = slices.Clip(imports[pkg]) // a package without imports is listed too
		for _, spec := range parsed.Imports {
			imports[pkg] = append(imports[pkg], strings.Trim(spec.Path.Value, `"`))
		}
		return nil
	}))
	if len(imports) == 0 {
		t.Fatal("no packages were found")
	}
	return imports
}

// chains returns, for each package that pkg depends on, one chain of imports that leads to it.
func chains(imports map[string][]string, pkg string) map[string]string {
	found := map[string]string{pkg: pkg}
	for queue := []string{pkg}; len(queue) > 0; queue = queue[1:] {
		for _, next := range imports[queue[0]] {
			if found[next] == "" {
				found[next] = found[queue[0]] + " -> " + next
				queue = append(queue, next)
			}
		}
	}
	return found
}

func TestImportsKeepToTheLayers(t *testing.T) {
	imports := sourceImports(t)
	for pkg := range imports {
		dependencies := chains(imports, pkg)
		hasRule := false
		for folder, forbidden := range mustNotKnow() {
			if !isUnder(pkg, folder) {
				continue
			}
			hasRule = true
			for dependency, chain := range dependencies {
				if slices.ContainsFunc(forbidden, func(other string) bool { return isUnder(dependency, other) }) {
					t.Errorf("%s must not know %s: %s", folder, dependency, chain)
				}
			}
		}
		if !hasRule {
			t.Errorf("%s is in no layer: give its folder a rule", pkg)
		}
	}
}

func TestOnlyTwoPackagesMakeSystemCalls(t *testing.T) {
	for pkg, imported := range sourceImports(t) {
		callsSystem := slices.Contains(imported, "syscall") || slices.Contains(imported, "golang.org/x/sys/unix")
		if callsSystem && !isUnder(pkg, "base/osutil") && !isUnder(pkg, "base/proc") {
			t.Errorf("%s imports syscall: move the calls to base/osutil or base/proc", pkg)
		}
	}
}
