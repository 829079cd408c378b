package toolchain

import (
	"slices"
	"strings"
)

// A bundle is the tools that one run of a package manager installs.
type bundle struct {
	title string
	tools []Tool
	// dir is the bundle's directory under the data directory, and bin is where its tools are under that.
	dir, bin string
	// managers are tried in order.
	managers []manager
	// advice is the next step when none of them succeeds.
	advice string
}

// A manager is one way to install a bundle.
type manager struct {
	name string
	args func(prefix string) []string
	// defaults are environment entries that the user's own override.
	defaults []string
}

// bundles groups the selected packages for installing. The PyPI packages that every project needs share one directory,
// so asking for one of them brings them all.
func (c Catalog) bundles(selected Catalog) []bundle {
	isShared := func(p Package) bool { return p.Registry == PyPI && !p.Optional }
	var bundles []bundle
	for _, p := range selected {
		switch {
		case p.Registry == NPM:
			bundles = append(bundles, npmBundle(p))
		case p.Optional:
			bundles = append(bundles, pythonBundle(Catalog{p}))
		}
	}
	if slices.ContainsFunc(selected, isShared) {
		shared := slices.DeleteFunc(slices.Clone(c), func(p Package) bool { return !isShared(p) })
		bundles = append(bundles, pythonBundle(shared))
	}
	return bundles
}

// npmBundle runs none of the package's scripts.
func npmBundle(p Package) bundle {
	npm := func(prefix string) []string {
		return []string{
			"install", "--prefix", prefix, "--global=false", "--ignore-scripts", "--omit=optional",
			"--no-audit", "--no-fund", "--loglevel=error", p.Name + "@" + p.Version,
		}
	}
	return bundle{
		title:    p.Title(),
		tools:    p.Tools,
		dir:      p.Name + "-" + p.Version,
		bin:      "node_modules/.bin",
		managers: []manager{{name: "npm", args: npm}},
		advice:   "Install Node.js with npm, see that npm can reach its registry, and run this again.",
	}
}

// pythonBundle builds nothing from source. uv and pip give up soon on a silent index, so that the next manager gets its turn.
func pythonBundle(packages Catalog) bundle {
	var names, dirs, pins []string
	for _, p := range packages {
		names = append(names, p.Name)
		dirs = append(dirs, p.Name+"-"+p.Version)
		pins = append(pins, p.Name+"=="+p.Version)
	}
	pip := func(prefix string) []string {
		return append([]string{"install", "--target", prefix, "--only-binary", ":all:", "--no-deps"}, pins...)
	}
	uvPip := func(prefix string) []string { return append([]string{"pip"}, pip(prefix)...) }
	pipDefaults := []string{"PIP_RETRIES=1", "PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	conda := func(prefix string) []string {
		return append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, pins...)
	}
	return bundle{
		title: strings.Join(packages.Titles(), " and "),
		tools: packages.Tools(),
		dir:   strings.Join(dirs, "-"),
		bin:   "bin",
		managers: []manager{
			{name: "uv", args: uvPip, defaults: []string{"UV_HTTP_RETRIES=1"}},
			{name: "pip3", args: pip, defaults: pipDefaults},
			{name: "pip", args: pip, defaults: pipDefaults},
			{name: "micromamba", args: conda},
			{name: "conda", args: conda},
		},
		advice: "Install one of these, see that it can reach its index, and run this again; or put " +
			strings.Join(names, " and ") + " on PATH yourself.",
	}
}
