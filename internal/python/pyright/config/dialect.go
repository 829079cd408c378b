package config

// Dialect is what a variant of pyright reads in a configuration.
type Dialect struct {
	// Tables names the tables under [tool] in pyproject.toml. A file may have only one of them.
	Tables []string
	// Modes lists the values of typeCheckingMode, and DefaultMode is the one that holds when none is set.
	Modes       []string
	DefaultMode string
	// StricterModes lists the modes that turn on more than "strict" does.
	StricterModes []string
	// Levels lists the levels of a rule besides "error" and "none".
	Levels []string
	// ListRules names the settings that take a list of strings, and that a new mode resets as it does the rules.
	ListRules []string
	// DataFiles gives, for each setting that names a file which the tool reads, its default from the project's root.
	// The tool is given a copy in the mirror, so it cannot write to the real file.
	DataFiles map[string]string
	// AbsolutePatterns says that include, exclude and strict take absolute paths, which pyright itself passes over.
	AbsolutePatterns bool
	// ReplacesExcludes says that a project's own "exclude" takes the place of the default one, and is not added to it.
	ReplacesExcludes bool
}

// Standard is pyright's own dialect.
func Standard() Dialect {
	return Dialect{
		Tables:      []string{"pyright"},
		Modes:       []string{"off", "basic", "standard", "strict"},
		DefaultMode: "standard",
		Levels:      []string{"warning", "information"},
	}
}
