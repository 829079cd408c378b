package env

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// Replica is a virtual environment with the packages of a real one, in which the project's own are those of a mirror.
// Putting the mirror first on the path would not do: a module that a patch deletes would still be found further on.
type Replica struct {
	// Files holds contents, and Links the targets of symlinks. Their keys are paths in the real environment's directory.
	Files map[fspath.Abs]string
	Links map[fspath.Abs]fspath.Abs
}

// Relocation leads from the real sources to those of a mirror. Both methods leave all else as it is.
type Relocation interface {
	Path(path fspath.Abs) fspath.Abs
	// Text relocates the absolute paths in a text.
	Text(content string) string
}

// ImportsSources reports whether the environment finds modules in any source tree.
func (e *Env) ImportsSources() bool { return len(e.Sources) > 0 || e.hasProject }

// Replicate describes a replica. One site directory is copied as symlinks, and a .pth file there names the other search paths.
func (e *Env) Replicate(to Relocation) Replica {
	prefix := fspath.FromOS(e.Path)
	r := Replica{Files: map[fspath.Abs]string{prefix.Child(venvConfig): e.replicaConfig()}, Links: map[fspath.Abs]fspath.Abs{}}
	if e.Python != "" {
		r.Links[prefix.Join("bin/python")] = e.Python
		r.Links[prefix.Join("bin/python3")] = e.Python
	}

	own := e.ownSite()
	site := prefix.Child("lib").Child(e.libraryName()).Child(sitePackages)
	for _, path := range e.besideLinks(own) {
		rel, _ := own.Rel(path)
		switch {
		case path.Ext() == ".pth":
			r.Files[site.Join(rel)] = to.Text(codeLines(readText(path)))
		case path.Ext() == ".py" && strings.Contains(path.Base(), "_editable_"): // an import hook
			r.Files[site.Join(rel)] = to.Text(readText(path))
		case path.Base() != "__pycache__":
			r.Links[site.Join(rel)] = path
		}
	}
	for _, link := range e.Links {
		rel, _ := link.Site.Rel(link.Path)
		r.Links[site.Join(rel)] = to.Path(link.Target)
	}
	for _, dir := range e.SearchPaths {
		if path := fspath.FromOS(dir); path != own && !slices.Contains(e.standard, path) && !slices.Contains(e.PythonPath, path) {
			r.Files[site.Child("shadowlens.pth")] += to.Path(path).OS() + "\n"
		}
	}
	return r
}

func (e *Env) replicaConfig() string {
	home := cmp.Or(readVenvConfig(newObserver(), fspath.FromOS(e.Path))["home"], osutil.RealPath(cmp.Or(e.Python, fspath.Top)).Dir().OS())
	return fmt.Sprintf("home = %s\ninclude-system-site-packages = false\nversion = %s\n", home, e.Version)
}

// ownSite returns the first site directory that lies in the environment, or "".
func (e *Env) ownSite() fspath.Abs {
	prefix := osutil.RealPath(fspath.FromOS(e.Path))
	for _, dir := range e.SearchPaths {
		if path := fspath.FromOS(dir); isSite(path) && prefix.Contains(path) {
			return path
		}
	}
	return ""
}

// libraryName returns the directory under lib in which the interpreter looks for site-packages.
func (e *Env) libraryName() string {
	if len(e.standard) > 0 && libraryName.MatchString(e.standard[0].Base()) {
		return e.standard[0].Base()
	}
	return "python" + minorVersion(e.Version)
}

// codeLines returns a .pth file without its paths.
func codeLines(content string) string {
	lines := text.PythonLines(strings.TrimPrefix(content, text.BOM))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return !isCodeLine(line) }), "")
}
