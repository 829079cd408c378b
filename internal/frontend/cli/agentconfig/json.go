package agentconfig

import (
	"fmt"
	"strings"
)

// part is one thing that a JSON file needs. Each method makes one splice, or returns the text itself when it is done.
type part interface {
	addOne(text string, root *node, options Options) (string, error)
	removeOne(text string, root *node) (string, error)
}

// jsonFile is the format of a JSON file that needs these parts.
type jsonFile []part

func (f jsonFile) add(text string, options Options) (string, error) {
	if isOnlyComments(text) {
		lineEnd := lineEndOf(text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += lineEnd
		}
		text += "{}" + lineEnd
	}
	return f.repeatUntilDone(text, func(p part, text string, root *node) (string, error) { return p.addOne(text, root, options) })
}

func (f jsonFile) remove(text string) (string, bool, error) {
	if isOnlyComments(text) {
		return text, false, nil
	}
	rest, err := f.repeatUntilDone(text, part.removeOne)
	if err != nil || rest == text {
		return text, false, err
	}
	bare := strings.Join(strings.Fields(rest), "")
	first, isHeading := f[0].(heading)
	return rest, bare == "{}" || isHeading && bare == first.alone(), nil
}

// repeatUntilDone repeats a step for each part until the text stops changing.
// Each round parses anew, which also checks the last splice.
func (f jsonFile) repeatUntilDone(text string, step func(part, string, *node) (string, error)) (string, error) {
	for _, p := range f {
		for {
			root, err := parseJSON(text)
			if err != nil {
				return "", err
			}
			next, err := step(p, text, root)
			if err != nil {
				return "", err
			}
			if next == text {
				break
			}
			text = next
		}
	}
	return text, nil
}

// isOnlyComments reports whether text is only space and comments.
func isOnlyComments(text string) bool {
	root, err := parseJSON(text + "\n{}")
	return err == nil && root.start > len(text)
}

// heading is a file's first part, if that is about the file and not about shadowlens.
// It is never removed, but a file that holds nothing else is empty.
type heading interface {
	// alone is such a file, without spaces.
	alone() string
}

// schema is the "$schema" of a new file. Without one, opencode would change the committed file at its first start.
type schema string

func (s schema) alone() string { return `{"$schema":"` + string(s) + `"}` }

func (s schema) addOne(text string, root *node, _ Options) (string, error) {
	if len(root.children) > 0 {
		return text, nil
	}
	return insert(text, root, member{"$schema", string(s)}), nil
}

func (schema) removeOne(text string, _ *node) (string, error) { return text, nil }

// version is the number that Cursor and Copilot require of a hooks file.
type version struct{}

func (version) alone() string { return `{"version":1}` }

func (version) addOne(text string, root *node, _ Options) (string, error) {
	number, err := root.member("version", '0')
	switch {
	case err != nil:
		return text, err
	case number == nil:
		return insert(text, root, member{"version", 1}), nil
	case number.literal != "1":
		return text, fmt.Errorf(`"version" is %s, and only 1 is known`, number.literal)
	default:
		return text, nil
	}
}

func (version) removeOne(text string, _ *node) (string, error) { return text, nil }
