package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// documentedRows returns the row of each package in the table of docs/architecture.md, counted from 1.
func documentedRows(t *testing.T) map[string]int {
	t.Helper()
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| *(`[^|]*)\\|").FindAllStringSubmatch(section, -1) {
		for name := range strings.SplitSeq(row[1], ",") {
			if name = strings.Trim(name, "` "); rows[name] != 0 {
				t.Errorf("the table lists %s twice", name)
			}
			rows[name] = i + 1
		}
	}
	return rows
}

// internalImports returns what each internal package imports of the others, on any platform and tests apart.
func internalImports(t *testing.T) map[string][]string {
	t.Helper()
	const internal = "../../internal"
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS(internal), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join(internal, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		found := imports[path.Dir(name)]
		for _, spec := range file.Imports {
			if imported, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "shadowlens/internal/"); ok {
				found = append(found, imported)
			}
		}
		imports[path.Dir(name)] = found
		return nil
	})
	if err != nil || len(imports) == 0 {
		t.Fatalf("no packages were found: %v", err)
	}
	return imports
}

func TestAPackageImportsOnlyFromTheRowsAboveItsOwn(t *testing.T) {
	rows, imports := documentedRows(t), internalImports(t)
	for name := range rows {
		if _, exists := imports[name]; !exists {
			t.Errorf("docs/architecture.md lists %s, which does not exist", name)
		}
	}
	for name, list := range imports {
		if rows[name] == 0 {
			t.Errorf("%s is missing from the table under Packages in docs/architecture.md", name)
			continue
		}
		for _, imported := range list {
			if rows[imported] >= rows[name] {
				t.Errorf("%s, in row %d, imports %s, in row %d", name, rows[name], imported, rows[imported])
			}
		}
	}
}
