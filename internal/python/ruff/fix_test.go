package ruff

import (
	"testing"

	"shadowlens/internal/finding"
)

func TestRuffsOwnFixesApply(t *testing.T) {
	for name, c := range map[string]struct {
		source, want string
		codes        []string
	}{
		"neighbouring lines":    {"import os\nimport re\nx = 1\n", "x = 1\n", []string{"F401"}},
		"one fix, two findings": {"import os, re, sys\nsys\n", "import sys\nsys\n", []string{"F401"}},
		"BOM, CRLF and emoji":   {"\ufeff'😀'; f''\r\nimport os\r\nx = 1\r\n", "\ufeff'😀'; ''\r\nx = 1\r\n", []string{"F401", "F541"}},
		"bare CR":               {"x = 1\rimport os\ry = 2\r", "x = 1\ry = 2\r", []string{"F401"}},
		"no final newline":      {"import os\nimport re", "", []string{"F401"}},
		"a block keeps a statement": {
			"def f():\n    import os\n    # Why.\n    import re\n", "def f():\n    # Why.\n    import re\n", []string{"F401"},
		},
		"a block with other statements": {"def f():\n    import os\n    import re\n    f()\n", "def f():\n    f()\n", []string{"F401"}},
		"a shared import": {
			"import typing\n\ntyping\nfrom datetime import timezone\n\ntimezone.utc\ntimezone.utc\n",
			"import typing\n\ntyping\nfrom datetime import timezone, UTC\n\nUTC\nUTC\n", []string{"UP017"},
		},
		"only an unsafe fix": {"def f():\n    x = f()\n", "def f():\n    x = f()\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, files{"ruff.toml": "target-version = 'py312'\nlint.select = ['F', 'UP017']\n", "a.py": c.source})
			s.mirror()
			found, err := s.check()
			if err != nil || len(found) == 0 {
				t.Fatalf("got %v, %v", found, err)
			}
			fixed, codes := ApplyFixes(c.source, found)
			expect(t, "text", fixed, c.want)
			expect(t, "codes", codes, c.codes)
		})
	}
}

func TestAFixThatOverlapsOrDoesNotFitIsLeftOutWhole(t *testing.T) {
	edit := func(line, from, to int) finding.Edit {
		return finding.Edit{Range: finding.Range{StartLine: line, StartColumn: from, EndLine: line, EndColumn: to}, Text: "_"}
	}
	fixed, codes := ApplyFixes("abcdef\nghi\n", []finding.Finding{
		{Code: "A", Fix: []finding.Edit{edit(1, 2, 5)}},
		{Code: "B", Fix: []finding.Edit{edit(1, 4, 6), edit(2, 1, 2)}},
		{Code: "C", Fix: []finding.Edit{edit(2, 2, 3), edit(9, 1, 2)}},
		{Code: "D", Fix: []finding.Edit{edit(2, 2, 30)}},
	})
	expect(t, "text", fixed, "a_ef\nghi\n")
	expect(t, "codes", codes, []string{"A"})
}
