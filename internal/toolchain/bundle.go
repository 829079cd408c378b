package toolchain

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

// bundles returns what Install installs. No manager may run a package's scripts or build it from source, and
// those that have a successor give up soon on an index that does not answer.
func bundles() []bundle {
	const ruff, uv = "ruff==" + RuffVersion, "uv==" + UVVersion
	npm := func(prefix string) []string {
		return []string{
			"install", "--prefix", prefix, "--global=false", "--ignore-scripts", "--omit=optional",
			"--no-audit", "--no-fund", "--loglevel=error", "pyright@" + PyrightVersion,
		}
	}
	pip := func(prefix string) []string {
		return []string{"install", "--target", prefix, "--only-binary", ":all:", "--no-deps", ruff, uv}
	}
	uvPip := func(prefix string) []string { return append([]string{"pip"}, pip(prefix)...) }
	pipDefaults := []string{"PIP_RETRIES=1", "PIP_NO_INPUT=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"}
	conda := func(prefix string) []string {
		return []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", ruff, uv}
	}
	return []bundle{
		{
			title:    "pyright " + PyrightVersion,
			tools:    []Tool{Pyright, PyrightLangserver},
			dir:      "pyright-" + PyrightVersion,
			bin:      "node_modules/.bin",
			managers: []manager{{name: "npm", args: npm}},
			advice:   "Install Node.js with npm, see that npm can reach its registry, and run this again.",
		},
		{
			title: "ruff " + RuffVersion + " and uv " + UVVersion,
			tools: []Tool{Ruff, UV},
			dir:   "ruff-" + RuffVersion + "-uv-" + UVVersion,
			bin:   "bin",
			managers: []manager{
				{name: "uv", args: uvPip, defaults: []string{"UV_HTTP_RETRIES=1"}},
				{name: "pip3", args: pip, defaults: pipDefaults},
				{name: "pip", args: pip, defaults: pipDefaults},
				{name: "micromamba", args: conda},
				{name: "conda", args: conda},
			},
			advice: "Install one of these, see that it can reach its index, and run this again; or put ruff and uv on PATH yourself.",
		},
	}
}
