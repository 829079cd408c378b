package agentconfig

import (
	"path"
	"slices"
	"strings"
)

// allowList is the list, at table.list, of the tools that a client runs without asking.
type allowList struct {
	table, list string
	tools       []string
	// keepsEmpty leaves a list alone that the user has left empty, for a client in which that overrides their other lists.
	// Once filled, it could not be told from a list of ours, and a removal would delete it.
	keepsEmpty bool
}

func (a allowList) addOne(text string, root *node, _ Options) (string, error) {
	_, allowed, err := root.listAt(a.table, a.list)
	if err != nil {
		return text, err
	}
	if a.keepsEmpty && allowed != nil && len(allowed.children) == 0 {
		return text, nil
	}
	for _, tool := range a.tools {
		if !slices.Contains(allowed.literals(), tool) {
			return appendAt(text, root, tool, a.table, a.list)
		}
	}
	return text, nil
}

func (a allowList) removeOne(text string, root *node) (string, error) {
	_, allowed, err := root.listAt(a.table, a.list)
	if err != nil || allowed == nil {
		return text, err
	}
	for _, entry := range slices.Backward(allowed.children) {
		if slices.Contains(a.tools, entry.literal) {
			return cut(text, entry.withEmptiedParents(text)), nil
		}
	}
	return text, nil
}

// allowRules are opencode's rules for tools that it runs without asking.
// A rule of the user's for such a tool stays, and so does one word that rules all tools, as in "permission": "ask".
type allowRules []string

const (
	rulesKey = "permission"
	allow    = "allow"
)

func (a allowRules) addOne(text string, root *node, _ Options) (string, error) {
	if !root.has(rulesKey) {
		return insert(text, root, member{rulesKey, object{{a[0], allow}}}), nil
	}
	rules := root.find(rulesKey, '{')
	for _, tool := range a {
		if rules != nil && !hasRuleFor(rules, tool) {
			return insert(text, rules, member{tool, allow}), nil
		}
	}
	return text, nil
}

// hasRuleFor also counts a pattern that names our server, such as "shadowlens_*". A later rule of ours would override it.
func hasRuleFor(rules *node, tool string) bool {
	return rules.has(tool) || slices.ContainsFunc(rules.children, func(rule *node) bool {
		matches, _ := path.Match(rule.key, tool) // a malformed pattern matches nothing
		return matches && strings.Contains(rule.key, Program)
	})
}

func (a allowRules) removeOne(text string, root *node) (string, error) {
	for _, tool := range slices.Backward(a) {
		if rule := root.find(rulesKey, '{').find(tool, '"'); rule != nil && rule.literal == allow {
			return cut(text, rule.withEmptiedParents(text)), nil
		}
	}
	return text, nil
}
