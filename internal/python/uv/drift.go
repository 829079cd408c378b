package uv

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// requirementParts splits a PEP 508 requirement into its name, extras and version specifiers.
var requirementParts = regexp.MustCompile(`^\s*([\w.-]+)\s*(?:\[([^\]]*)\])?([^;]*)`)

// requirements returns every requirement that a manifest declares for its project.
func requirements(manifest table) []string {
	declared := stringsIn([]any{
		manifest.get("project", "dependencies"), manifest.get("project", "optional-dependencies"),
		manifest.get("tool", "uv", "dev-dependencies"),
	})
	for _, group := range manifest.table("dependency-groups") {
		items, _ := group.([]any)
		for _, item := range items {
			// A table here includes another group, whose requirements are counted there.
			if requirement, ok := item.(string); ok {
				declared = append(declared, requirement)
			}
		}
	}
	return declared
}

// drift describes each requirement that the lock records otherwise than the manifests declare it. Uv only says that a lock is
// stale, which it would say before and after a patch alike; these tell what the patch added to that. They quote no versions,
// so that changing a requirement that had drifted already is not blamed again.
func (p *lockedProject) drift() []string {
	var messages []string
	for _, member := range p.members() {
		manifest := p.manifests[member]
		name := canonical(manifest.text("project", "name"))
		if name == "" {
			continue
		}
		declared, locked := demands{}, demands{}
		for _, requirement := range requirements(manifest) {
			if parts := requirementParts.FindStringSubmatch(requirement); parts != nil {
				declared.add(parts[1], parts[2], parts[3])
			}
		}
		for _, entry := range p.lockedRequirements(name) {
			locked.add(entry.text("name"), strings.Join(stringsIn(entry["extras"]), ","), entry.text("specifier"))
		}
		names := slices.Concat(slices.Collect(maps.Keys(declared)), slices.Collect(maps.Keys(locked)))
		slices.Sort(names)
		for _, required := range slices.Compact(names) {
			// The lock keeps no version for a fellow member, and spells out an extra that names the project itself.
			if !p.hasMember(required) && !maps.Equal(declared[required], locked[required]) {
				messages = append(messages, fmt.Sprintf("uv.lock does not match what %s requires of %s", name, required))
			}
		}
	}
	return messages
}

// lockedRequirements returns the requirements that the lock records for one of the project's own packages.
func (p *lockedProject) lockedRequirements(name string) []table {
	var entries []table
	for _, locked := range tablesIn(p.lock["package"]) {
		if locked.text("name") != name || memberDirectory(locked) == "" {
			continue
		}
		entries = append(entries, tablesIn(locked.get("metadata", "requires-dist"))...)
		for _, group := range locked.table("metadata", "requires-dev") {
			entries = append(entries, tablesIn(group)...)
		}
	}
	return entries
}

func (p *lockedProject) hasMember(name string) bool {
	return slices.ContainsFunc(p.members(), func(member string) bool {
		return canonical(p.manifests[member].text("project", "name")) == name
	})
}

// demands holds, for each required package, the extras and version clauses that are asked of it.
type demands map[string]map[string]bool

func (d demands) add(name, extras, specifiers string) {
	name = canonical(name)
	if d[name] == nil {
		d[name] = map[string]bool{}
	}
	d[name][""] = true // Being required at all is a demand.
	for clause := range strings.SplitSeq(canonical(extras)+","+specifiers, ",") {
		d[name][strings.Trim(strings.Join(strings.Fields(clause), ""), "()")] = true
	}
}
