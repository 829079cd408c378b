package record

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/suite"
	"shadowlens/internal/testenv"
)

// recordOf returns a record whose files hold their own names.
func recordOf(files ...fspath.Rel) *Record {
	r := &Record{
		State: State{Files: map[fspath.Rel]suite.Hash{}, Packages: suite.Hash{1}},
		Sites: []Site{{Kind: Function, Name: "a.py", Line: 3}},
		Tests: []*Test{{ID: "test_a", Outcome: Passed, Reach: Reach{0}}},
	}
	for _, file := range files {
		r.Files[file] = sha256.Sum256([]byte(file))
	}
	return r
}

func save(t *testing.T, records ...*Record) *Store {
	store := NewStore(fspath.FromOS(t.TempDir()), "project")
	for _, r := range records {
		testenv.Must(t, store.Save(r, func(file fspath.Rel) ([]byte, error) { return []byte(file), nil }))
	}
	return store
}

func TestTheNearestRecordHasTheSamePackagesAndTheMostFilesInCommon(t *testing.T) {
	near, far, other := recordOf("a.py", "b.py"), recordOf("x.py"), recordOf("a.py", "b.py", "c.py")
	other.Packages = suite.Hash{2}
	got := save(t, near, far, other).Nearest(recordOf("a.py", "b.py", "c.py").State)
	if diff := cmp.Diff(near, got); diff != "" {
		t.Error(diff)
	}
}

func TestARecordThatIsDamagedOrNewerIsPassedOver(t *testing.T) {
	r := recordOf("a.py")
	for name, spoil := range map[string]func([]byte) []byte{
		"cut short":      func(saved []byte) []byte { return saved[:len(saved)-1] },
		"a bad checksum": func(saved []byte) []byte { saved[len(saved)-6] ^= 1; return saved },
		"newer": func([]byte) []byte {
			var packed bytes.Buffer
			zipper := gzip.NewWriter(&packed)
			encoder := gob.NewEncoder(zipper)
			testenv.Must(t, errors.Join(encoder.Encode(formatVersion+1), encoder.Encode(r.State), encoder.Encode(r), zipper.Close()))
			return packed.Bytes()
		},
	} {
		store := save(t, r)
		file := store.records()[0].OS()
		saved, err := os.ReadFile(file)
		testenv.Must(t, err, os.WriteFile(file, spoil(saved), 0o600))
		if store.Nearest(r.State) != nil {
			t.Errorf("%s: the record was used", name)
		}
	}
}

func TestANewerVersionsStoreIsLeftAlone(t *testing.T) {
	cache := fspath.FromOS(t.TempDir())
	newer := storeOf(formatVersion+1, cache, []string{"project"}).latestFile("/project").OS()
	testenv.WriteFile(t, newer, "newer")
	store := NewStore(cache, "project")
	if store.HasLatest("/project") {
		t.Error("the newer record counts as this version's")
	}
	testenv.Must(t, store.SaveLatest("/project", recordOf(), nil))
	if content, err := os.ReadFile(newer); string(content) != "newer" || store.Latest("/project") == nil {
		t.Errorf("want both records, but the newer one is %q (%v)", content, err)
	}
}

// Gob reads a record with other fields without complaint, and a test that has lost its reach would never be chosen.
func TestTheFormatVersionChangesWithTheFields(t *testing.T) {
	const want = "1: {State {Files map[string][]uint8; Packages []uint8; Variables map[string][]uint8}; " +
		"Sites []{Kind string; Name string; Line int}; " +
		"Tests []{ID string; Subject string; File string; Outcome string; Line int; Message string; Duration int64; " +
		"Hung bool; NeedsFile bool; Reach []int32}; " +
		"Shared map[string][]int32; Unclaimed []int32; Overhead int64; StillBroken []string}"
	if got := fmt.Sprintf("%d: %s", formatVersion, fieldsOf(reflect.TypeFor[Record]())); got != want {
		t.Errorf("raise formatVersion if the fields have changed, and then expect:\n%s", got)
	}
}

func fieldsOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return fieldsOf(t.Elem())
	case reflect.Slice, reflect.Array:
		return "[]" + fieldsOf(t.Elem())
	case reflect.Map:
		return "map[" + fieldsOf(t.Key()) + "]" + fieldsOf(t.Elem())
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			fields = append(fields, field.Name+" "+fieldsOf(field.Type))
		}
		return "{" + strings.Join(fields, "; ") + "}"
	default:
		return t.Kind().String()
	}
}

func TestDamagedContentIsRefusedAndSavedAgain(t *testing.T) {
	r := recordOf("a.py")
	store := save(t, r)
	hash := r.Files["a.py"]
	testenv.Must(t, os.WriteFile(store.contentFile(hash).OS(), []byte("a.p"), 0o600))
	if content, err := store.Content(hash); err == nil {
		t.Errorf("got %q", content)
	}
	testenv.Must(t, store.Save(r, func(file fspath.Rel) ([]byte, error) { return []byte(file), nil }))
	if content, err := store.Content(hash); string(content) != "a.py" {
		t.Errorf("got %q and %v", content, err)
	}
}

func TestOnlyTheLastStatesAreKept(t *testing.T) {
	var records []*Record
	for i := range keptStates + 3 {
		records = append(records, recordOf(fspath.Rel(strconv.Itoa(i)+".py")))
	}
	if got := len(save(t, records...).records()); got != keptStates {
		t.Errorf("%d records are kept", got)
	}
}
