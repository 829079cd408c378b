package impact

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/testrun/record"
	"shadowlens/internal/suite"
)

type sources = map[fspath.Rel]string

func treeOf(files sources) Tree {
	tree := Tree{Files: map[fspath.Rel]suite.Hash{}, Read: func(file fspath.Rel) ([]byte, error) { return []byte(files[file]), nil }}
	for file, source := range files {
		tree.Files[file] = sha256.Sum256([]byte(source))
	}
	return tree
}

// recordOf returns a record in which every file is loaded, and each function is entered by one test of its own name.
// The functions of atImport are entered as test_a.py is imported instead.
func recordOf(t *testing.T, files sources, atImport []string) *record.Record {
	t.Helper()
	b := record.NewBuilder()
	b.Add(record.Test{ID: "test_a", Subject: record.OneTest, File: "test_a.py"})
	for file, source := range files {
		b.Share(record.StartUp, record.Reach{b.Number(record.Site{Kind: record.Module, Name: string(file)})})
		parts, err := split(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range parts {
			if p.kind != functionPart {
				continue
			}
			reach := record.Reach{b.Number(record.Site{Kind: record.Function, Name: string(file), Line: p.first})}
			if slices.Contains(atImport, p.names[0]) {
				b.Share("test_a.py", reach)
			} else {
				b.Add(record.Test{ID: p.names[0], Subject: record.OneTest, File: "test_b.py", Reach: reach})
			}
		}
	}
	return &b.Record
}

func TestSelectChoosesTheTestsThatCanReachAnEdit(t *testing.T) {
	const other = "def other(): return 0\n"
	for _, c := range []struct {
		title string
		// The edit replaces old with new in shop.py. The other module is app.py.
		shop, app, old, new string
		atImport            []string
		// want is "all", or the chosen tests.
		want string
	}{
		{
			title: "a body chooses neither its callers nor its neighbors",
			shop:  "def price(): return 1\n" + other, app: "from shop import price\ndef total(): return price()\n",
			old: "1", new: "2", want: "price",
		},
		{
			title: "a comment chooses nothing",
			shop:  "# one\n" + other,
			old:   "one", new: "two\n", want: "",
		},
		{
			title: "a constant chooses its readers under any name",
			shop:  "RATE = 1\n" + other, app: "from shop import RATE as R\nTWICE = R + R\ndef total(): return TWICE\n",
			old: "1", new: "2", want: "total",
		},
		{
			title: "a call at import chooses all",
			shop:  "register(1)\n",
			old:   "1", new: "2", want: "all",
		},
		{
			title: "a module that is passed on may have any name read",
			shop:  "RATE = 1\n" + other, app: "import shop\ndef make(): return configure(shop)\ndef use(): return shop.other()\n",
			old: "1", new: "2", want: "make",
		},
		{
			title: "a function may import a module itself, and pass it on",
			shop:  "RATE = 1\n", app: "def make():\n    import shop\n    return configure(shop)\n" + other,
			old: "1", new: "2", want: "make",
		},
		{
			title: "a statement of a try decides whether the others run",
			shop:  "try:\n    from os import sep\n    FAST = True\nexcept ImportError:\n    FAST = False\ndef mode(): return FAST\n" + other,
			old:   "sep", new: "missing", want: "mode",
		},
		{
			title: "a name that another module tries to import decides its handler",
			shop:  "RATE = 1\n", app: "try:\n    from shop import RATE\nexcept ImportError:\n    OLD = True\ndef mode(): return OLD\n",
			old: "RATE", new: "TAX", want: "mode",
		},
		{
			title: "a library that is only tried may have effects",
			shop:  "try:\n    pass\nexcept ImportError:\n    pass\n",
			old:   "pass", new: "import uvloop", want: "all",
		},
		{
			title: "an annotation matters only where its function is passed on",
			shop:  "Mode = Literal[1]\ndef paging(mode: Mode): return mode\n",
			app:   "from shop import paging\ndef search(): return Depends(paging)\ndef call(): return paging(0)\n",
			old:   "1", new: "2", want: "search",
		},
		{
			title: "a cache that a test module fills serves other tests",
			shop:  "def read(): return 1\n@cache\ndef load(): return read()\ndef use(): return load()\n" + other,
			old:   "1", new: "2", atImport: []string{"read", "load"}, want: "use",
		},
	} {
		t.Run(c.title, func(t *testing.T) {
			before := sources{"shop.py": c.shop, "app.py": c.app, "test_a.py": ""}
			after := maps.Clone(before)
			after["shop.py"] = strings.Replace(c.shop, c.old, c.new, 1)
			selection := Select(recordOf(t, before, c.atImport), treeOf(before), treeOf(after), nil)
			got := strings.Join(slices.Sorted(maps.Keys(selection.Tests)), " ")
			if selection.WhyAll != "" {
				got = "all"
			}
			if got != c.want {
				t.Errorf("chose %q, want %q. %s", got, c.want, selection.WhyAll)
			}
		})
	}
}

func TestANewModuleIsImportedThoughItsNameStartsLikeATests(t *testing.T) {
	after := treeOf(sources{"testing.py": "import missing\n", "test_new.py": "import missing\n"})
	selection := Select(&record.Record{}, treeOf(nil), after, nil)
	if want := []fspath.Rel{"testing.py"}; !slices.Equal(selection.Imports, want) {
		t.Errorf("imports %v, want %v", selection.Imports, want)
	}
}
