package suppress

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/text"
	"shadowlens/internal/patch"
)

// baselineEntry is one finding that a baseline of basedpyright or pyrefly hides.
type baselineEntry struct{ file, finding string }

// baselineSuppressions returns one suppression for each source file that gains entries in a baseline.
// An entry that is removed does not make up for another that is added.
func baselineSuppressions(change patch.Change) (found []api.Suppression) {
	counts := baselineEntries(change.NewPath, change.New)
	if change.OldPath == change.NewPath {
		for entry, count := range baselineEntries(change.OldPath, change.Old) {
			counts[entry] -= count
		}
	}
	added := map[string]int{}
	for entry, count := range counts {
		if count > 0 {
			added[entry.file] += count
		}
	}
	if len(added) == 0 {
		return nil
	}
	lines := jsonLines(change.New, 2)
	for _, file := range slices.Sorted(maps.Keys(added)) {
		summary := fmt.Sprintf("%s of %s added to the baseline", text.Counted(added[file], "finding"), file)
		found = append(found, api.Suppression{File: change.NewPath, Line: max(lines[file], 1), Text: summary})
	}
	return found
}

// baselineEntries counts the entries of a baseline. Any other file has none.
func baselineEntries(name fspath.Rel, content []byte) map[baselineEntry]int {
	if name.Base() != "baseline.json" || name.Dir().Base() != ".basedpyright" {
		return pyreflyEntries(name, content)
	}
	counts := map[baselineEntry]int{}
	var baseline map[string]map[string][]any
	_ = json.Unmarshal(content, &baseline) // Whatever has the expected shape is read, and the rest hides nothing.
	for file, findings := range baseline["files"] {
		for _, finding := range findings {
			counts[baselineEntry{file, fmt.Sprint(finding)}]++
		}
	}
	return counts
}

// pyreflyEntries knows pyrefly's baseline by its shape, since it may have any name. Pyrefly matches by file, rule and column.
func pyreflyEntries(name fspath.Rel, content []byte) map[baselineEntry]int {
	counts := map[baselineEntry]int{}
	if name.Ext() != ".json" {
		return counts
	}
	var baseline struct {
		Errors []struct {
			Path, Name string
			Column     int
		}
	}
	_ = json.Unmarshal(content, &baseline) // Other JSON hides nothing.
	for _, e := range baseline.Errors {
		if e.Path != "" && e.Name != "" && e.Column > 0 {
			counts[baselineEntry{e.Path, fmt.Sprint(e.Name, " ", e.Column)}]++
		}
	}
	return counts
}
