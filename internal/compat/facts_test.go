package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// note adds a fact: one line that says what the program has done.
func (f *fixture) note(format string, args ...any) {
	f.facts[strings.ReplaceAll(fmt.Sprintf(format, args...), f.dir, "$WORK")] = true
}

// noteTypes notes the type of each member of a JSON value, at any depth.
func (f *fixture) noteTypes(label string, encoded []byte) {
	f.Helper()
	walk(label, f.decode(encoded), func(path string, value any) { f.note("%s: %s", path, typeOf(value)) })
}

// noteValues notes the values that some keys have in a JSON value, at any depth. An array gives one fact for each element.
func (f *fixture) noteValues(label string, encoded []byte, keys ...string) {
	f.Helper()
	walk(label, f.decode(encoded), func(path string, value any) {
		key := strings.TrimSuffix(path[strings.LastIndex(path, ".")+1:], "[]")
		if _, isArray := value.([]any); !isArray && slices.Contains(keys, key) {
			f.note("%s = %s", path, f.encode(value))
		}
	})
}

// walk visits all values but the objects.
func walk(path string, value any, visit func(path string, value any)) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			walk(path+"."+key, member, visit)
		}
	case []any:
		visit(path, value)
		for _, element := range value {
			walk(path+"[]", element, visit)
		}
	default:
		visit(path, value)
	}
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case []any:
		return "array"
	case float64:
		return "number"
	}
	return fmt.Sprintf("%T", value)
}

// corrected is a recorded fact that was a fault. Applying a patch that has passed is an edit, and no rerun.
const corrected = `validate_patch of a fix: $.next_actions[].kind = "rerun"`

// expectRecorded fails for each fact of a recording that was not noted. Further facts are additions, and are allowed.
func (f *fixture) expectRecorded(name string) {
	f.Helper()
	noted := slices.Sorted(maps.Keys(f.facts))
	f.record(name, strings.Join(noted, "\n")+"\n")
	for fact := range strings.SplitSeq(strings.TrimSpace(f.recording(name)), "\n") {
		if !f.facts[fact] && fact != corrected {
			f.Errorf("this held for the first release, and no longer does: %s", fact)
		}
	}
	if f.Failed() {
		f.Logf("what holds now:\n%s", strings.Join(noted, "\n"))
	}
}

// record writes a file in testdata, if the release is the program under test.
func (f *fixture) record(name, content string) {
	f.Helper()
	if *release != "" && !f.Failed() {
		f.must(os.WriteFile(filepath.Join("testdata", name), []byte(content), 0o644))
	}
}

func (f *fixture) recording(name string) string { return f.read(filepath.Join("testdata", name)) }

func (f *fixture) decode(encoded []byte) (value any) {
	f.Helper()
	if err := json.Unmarshal(encoded, &value); err != nil {
		f.Fatalf("%v in %q", err, encoded)
	}
	return value
}

func (f *fixture) encode(value any) []byte {
	f.Helper()
	encoded, err := json.Marshal(value)
	f.must(err)
	return encoded
}
