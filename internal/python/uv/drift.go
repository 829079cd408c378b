package uv

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/python/requirements"
)

// requirementParts splits a PEP 508 requirement into its name, extras and version specifiers.
var requirementParts = regexp.MustCompile(`^\s*([\w.-]+)\s*(?:\[([^\]]*)\])?([^;]*)`)

// requirementsOf returns every requirement that a manifest, or a script's metadata, declares.
func requirementsOf(manifest table) []string {
	declared := stringsIn([]any{
		manifest.Get("project", "dependencies"), manifest.Get("project", "optional-dependencies"),
		manifest.Get("tool", "uv", "dev-dependencies"),
		manifest["dependencies"], // This is where a script has them.
	})
	for _, group := range manifest.Table("dependency-groups") {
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

// drift describes each version and requirement that the lock records otherwise than the project declares it. Uv only says that
// a lock is stale, which it would say before and after a patch alike; these tell what the patch added to that. They quote no
// versions, so that changing a requirement that had drifted already is not blamed again.
func (p *lockedProject) drift(lock table) []string {
	if p.isScript() {
		return p.requirementDrift(p.subject().Base(), requirementsOf(p.script), tablesIn(lock.Get("manifest", "requirements")))
	}
	var messages []string
	for _, member := range p.members {
		manifest := p.manifests[member]
		name := packageName(manifest)
		if name == "" || manifest.Get("tool", "uv", "managed") == false {
			continue
		}
		locked := lockedPackage(lock, name)
		if locked == nil || !sameNumbers(locked.Text("version"), manifest.Text("project", "version")) {
			messages = append(messages, fmt.Sprintf("uv.lock does not have %s at its present version", name))
		}
		entries := tablesIn(locked.Get("metadata", "requires-dist"))
		for _, group := range locked.Table("metadata", "requires-dev") {
			entries = append(entries, tablesIn(group)...)
		}
		messages = append(messages, p.requirementDrift(name, requirementsOf(manifest), entries)...)
	}
	return messages
}

var versionNumber = regexp.MustCompile(`0*(\d+)`)

// sameNumbers compares two versions, one of which uv has normalized, as it does 1.0-RC01 to 1.0rc1.
func sameNumbers(a, b string) bool {
	isSame := func(x, y []string) bool { return x[1] == y[1] }
	return slices.EqualFunc(versionNumber.FindAllStringSubmatch(a, -1), versionNumber.FindAllStringSubmatch(b, -1), isSame)
}

// requirementDrift compares what a package or a script requires with the entries that the lock has for it.
func (p *lockedProject) requirementDrift(name string, written []string, entries []table) []string {
	declared, locked := demands{}, demands{}
	for _, requirement := range written {
		if parts := requirementParts.FindStringSubmatch(requirement); parts != nil {
			declared.add(parts[1], parts[2], parts[3])
		}
	}
	for _, entry := range entries {
		locked.add(entry.Text("name"), strings.Join(stringsIn(entry["extras"]), ","), entry.Text("specifier"))
	}
	var messages []string
	for _, required := range lists.Union(slices.Collect(maps.Keys(declared)), slices.Collect(maps.Keys(locked))) {
		// The lock keeps no version for a package on the disk, and spells out an extra that names the project itself.
		if !p.hasPackage(required) && !maps.Equal(declared[required], locked[required]) {
			messages = append(messages, fmt.Sprintf("%s does not match what %s requires of %s", p.lock.Base(), name, required))
		}
	}
	return messages
}

// lockedPackage returns the lock's entry for one of the project's own packages, or nil.
func lockedPackage(lock table, name string) table {
	for _, locked := range tablesIn(lock["package"]) {
		if locked.Text("name") == name && lockedDirectory(locked) != "" {
			return locked
		}
	}
	return nil
}

func (p *lockedProject) hasPackage(name string) bool {
	return slices.ContainsFunc(p.directories(), func(dir fspath.Abs) bool { return packageName(p.manifests[dir]) == name })
}

// demands holds, for each required package, the extras and version clauses that are asked of it.
type demands map[string]map[string]bool

func (d demands) add(name, extras, specifiers string) {
	name = requirements.Normalize(name)
	if d[name] == nil {
		d[name] = map[string]bool{}
	}
	d[name][""] = true // Being required at all is a demand.
	for clause := range strings.SplitSeq(requirements.Normalize(extras)+","+specifiers, ",") {
		d[name][strings.Trim(strings.Join(strings.Fields(clause), ""), "()")] = true
	}
}
