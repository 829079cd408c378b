package sample_test

import (
	"testing"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/python/sample"
)

func TestASampleBreaksAsLittleAsItCan(t *testing.T) {
	type sources = map[fspath.Rel]string
	for _, c := range []struct {
		name    string
		sources sources
		file    fspath.Rel
		patched string
	}{
		{"the name with the fewest importers", sources{
			"lib.py": "def unused(): ...\ndef common(): ...\ndef rare(): ...\n",
			"a.py":   "from lib import common, rare\n", "b.py": "from lib import common\n",
		}, "lib.py", "def unused(): ...\ndef common(): ...\ndef rare_renamed(): ...\n"},
		{"a class of a package", sources{
			"src/shop/__init__.py": "class Cart:\n    pass\n", "app.py": "from shop import Cart as C\n",
		}, "src/shop/__init__.py", "class Cart_renamed:\n    pass\n"},
		{"nothing is imported", sources{
			"__init__.py": "", "app.py": "import os\r\nX = 1",
		}, "app.py", "import os\r\nX = 1\r\nprint(name_that_is_not_defined)\r\n"},
	} {
		if file, patched := sample.Break(c.sources); file != c.file || patched != c.patched {
			t.Errorf("%s: %s became %q", c.name, file, patched)
		}
	}
}
