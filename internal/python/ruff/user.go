package ruff

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
)

// loadFallback configures a project that has no settings of its own: with the user's, or else with a minimal set of rules.
//
// Ruff would search above the mirror before it turned to the user's file, so the settings are placed in the root.
// Their relative paths then start there, as they do for a `ruff check` that is run in the root.
func (l *loader) loadFallback() error {
	layers, err := l.userSettings()
	if err != nil {
		return err
	}
	switch {
	case len(layers) > 0:
	case l.KeepDefaults:
		layers = []table{{}}
	default:
		// Ruff's own defaults hold rules that the project never chose.
		layers = []table{{"lint": table{"select": []any{"E9", "F"}}}}
	}
	for i, settings := range layers {
		if l.hasRequiresPython() {
			delete(settings, "target-version") // the project's version overrules the user's
		}
		delete(settings, "extend")
		if i+1 < len(layers) {
			settings["extend"] = layerName(i + 1)
		} else if l.ValidateProject {
			settings["extend"] = pyprojectTOML
		}
		doc := &document{path: l.root.Child(layerName(i)), content: settings, settings: settings, inForce: true}
		if doc.text, err = toml.Marshal(settings); err != nil {
			return &ConfigError{File: doc.path.OS(), Reason: err.Error()}
		}
		l.documents[doc.path] = doc
	}
	return nil
}

func layerName(depth int) string {
	if depth == 0 {
		return dotRuffTOML
	}
	return fmt.Sprintf(".ruff-extended-%d.toml", depth)
}

// userSettings returns the settings of the user's own file, followed by those that it extends.
func (l *loader) userSettings() (layers []table, err error) {
	if l.ConfigHome == "" {
		return nil, nil
	}
	for _, name := range []string{dotRuffTOML, ruffTOML, pyprojectTOML} {
		first := l.open(l.ConfigHome.Child("ruff").Child(name))
		if first == nil {
			continue
		}
		chain, err := l.follow(first)
		l.outside = nil // it is not the project that leads there
		for _, doc := range chain {
			delete(l.documents, doc.path)
			if doc.settings != nil {
				layers = append(layers, doc.settings)
			}
		}
		return layers, err
	}
	return nil, nil
}
