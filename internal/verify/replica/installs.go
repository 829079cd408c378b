package replica

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/config"
)

const (
	notEditable   = "is installed without -e, so an import can get the installed, unpatched code; run `uv sync` or `pip install -e .`"
	otherCheckout = "is installed from another checkout, so an import can get that code; run `uv sync` or `pip install -e .` in this one"
)

var (
	setupName      = regexp.MustCompile(`\bname\s*=\s*['"]?([\w.-]+)`)
	nameSeparators = regexp.MustCompile(`[-_.]+`)
)

func isPythonProject(dir fspath.Abs) bool {
	return has(dir, "pyproject.toml") || has(dir, "setup.py")
}

// installDoubts finds installs of a patched Python project that do not lead to the replica.
func (b *builder) installDoubts(project fspath.Abs) (found []api.Doubt) {
	wanted := normalName(projectName(project))
	for _, site := range b.sites() {
		entries, _ := os.ReadDir(site.OS()) // Python cannot import from one that cannot be read.
		for _, entry := range entries {
			ext := filepath.Ext(entry.Name())
			if ext != ".dist-info" && ext != ".egg-info" {
				continue
			}
			name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ext), "-")
			source, editable := installedFrom(site.Child(entry.Name()))
			switch {
			case normalName(name) != wanted && source != project:
			case !editable:
				found = append(found, api.Doubt{Subject: name, Reason: notEditable})
			case source != project:
				found = append(found, api.Doubt{Subject: name, Reason: otherCheckout})
			}
		}
	}
	return found
}

// sites returns the real site-packages of the project's own environments or, if it has none, of those that the caller has.
func (b *builder) sites() (sites []fspath.Abs) {
	environ := b.opts.Environ
	var own, others []fspath.Abs
	for _, v := range b.venvs {
		if b.tree().Contains(v.layer) || v.real == realPath(config.Lookup(environ, "UV_PROJECT_ENVIRONMENT")) {
			own = append(own, v.real)
		} else {
			others = append(others, v.real)
		}
	}
	if active := config.Lookup(environ, "VIRTUAL_ENV"); filepath.IsAbs(active) && len(own) > 0 {
		own = append(own, fspath.FromOS(active))
	}
	if len(own) == 0 {
		own = others
		path := filepath.SplitList(config.Lookup(environ, "PATH"))
		for _, program := range []string{"python3", "pytest"} {
			provides := func(bin string) bool { return filepath.IsAbs(bin) && has(fspath.FromOS(bin), program) }
			if i := slices.IndexFunc(path, provides); i >= 0 && !isIsolated(realPath(path[i]).Dir()) {
				own = append(own, realPath(filepath.Join(path[i], program)).Dir().Dir())
			}
		}
	}
	for _, prefix := range own {
		sites = append(sites, sitesOf(prefix)...)
	}
	return sites
}

// isIsolated reports whether a prefix is a virtual environment that cannot import the packages of its base.
func isIsolated(prefix fspath.Abs) bool {
	return strings.Contains(readText(prefix.Child("pyvenv.cfg")), "include-system-site-packages = false")
}

// allSites returns sites, and those of every other environment that has a layer.
func (b *builder) allSites() []fspath.Abs {
	sites := b.sites()
	for _, v := range b.venvs {
		sites = append(sites, sitesOf(v.real)...)
	}
	return sites
}

func sitesOf(prefix fspath.Abs) (sites []fspath.Abs) {
	for _, name := range osutil.Glob(prefix, "lib/*/site-packages") {
		sites = append(sites, prefix.Resolve(name))
	}
	return sites
}

// installedFrom reads an installer's record. The source is "" unless it is a local path.
func installedFrom(info fspath.Abs) (source fspath.Abs, editable bool) {
	var record struct {
		URL string `json:"url"`
		Dir struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	_ = json.Unmarshal([]byte(readText(info.Child("direct_url.json"))), &record) // A package from an index has no record.
	if address, err := url.Parse(record.URL); err == nil && address.Scheme == "file" {
		source = realPath(address.Path)
	}
	return source, record.Dir.Editable
}

func projectName(dir fspath.Abs) string {
	type named struct{ Name string }
	var manifest struct {
		Project named
		Tool    struct{ Poetry named }
	}
	_ = toml.Unmarshal([]byte(readText(dir.Child("pyproject.toml"))), &manifest) // A broken manifest is for the commands to report.
	var legacy string
	if match := setupName.FindStringSubmatch(readText(dir.Child("setup.cfg")) + "\n" + readText(dir.Child("setup.py"))); match != nil {
		legacy = match[1]
	}
	return cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name, legacy)
}

func normalName(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "_")
}
