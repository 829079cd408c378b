package patch

import (
	"maps"
	"strings"
	"testing"
)

const (
	bToCapital = "<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n"
	createN    = "<<<<<<< SEARCH\n=======\nn\n>>>>>>> REPLACE\n"
)

func TestABlocksPathIsFoundInItsMarkup(t *testing.T) {
	for _, above := range []string{
		"n.py\n<source>python\n", "n.py\n<code>\n", "n.py\n````python\n", "```python\nn.py\n", "```\nn.py\n```\n```python\n",
		"```n.py\n", "```python:n.py\n", "```python title=\"n.py\"\n", "### `n.py`\n\n", "**File:** `n.py`\n", "2. **n.py** (new file)\n",
		"# n.py\n", "<path>n.py</path>\n<diff>\n", "n.py\npython\n",
	} {
		expectResult(t, files{"f.py": abc}, searching("b\n", "B\n")+"\nThen:\n\n"+above+createN, files{"f.py": aBc, "n.py": "n\n"})
	}
}

func TestABlockIsReadInEachDialect(t *testing.T) {
	at := func(line, old, replacement string) string {
		return "<<<<<<< SEARCH\n:start_line:" + line + "\n-------\n" + old + "=======\n" + replacement + ">>>>>>> REPLACE\n"
	}
	for name, c := range map[string]struct{ before, blocks, after string }{
		"dashes and pluses":       {abc, "------- SEARCH\nb\n=======\nB\n+++++++ REPLACE\n", aBc},
		"short markers":           {abc, "--- SEARCH\nb\n===\nB\n+++ REPLACE\n", aBc},
		"two dialects":            {abc, bToCapital + "------- SEARCH\nc\n=======\nC\n+++++++ REPLACE\n", "a\nB\nC\n"},
		"indented in a list":      {abc, indented(bToCapital, "   "), aBc},
		"an underlined heading":   {"abc\n===\n", "<<<<<<< SEARCH\nabc\n===\n=======\nx\n>>>>>>> REPLACE\n", "x\n"},
		"a wrong start line":      {abc, at("9", "b\n", "B\n"), aBc},
		"a start line for a tie":  {"x\ny\nx\n", at("3", "x\n", "X\n"), "x\ny\nX\n"},
		"one that a block moved":  {"y\nx\nx\nx\n", at("1", "y\n", "y\nz\n") + at("3", "x\n", "X\n"), "y\nz\nx\nX\nx\n"},
		"prose on the same file":  {abc, bToCapital + "Also in `f.py`:\n" + strings.ReplaceAll(bToCapital, "b\n=", "c\n="), "a\nB\nB\n"},
		"an example and a run":    {abc, bToCapital + "Call it so:\n```python\nf(1)\n```\nThen run f.py:\n```bash\npython f.py\n```\n", aBc},
		"a list that sums it up":  {abc, bToCapital + "\n---\n- f.py has a capital now\n", aBc},
		"a remark between fences": {abc, "```\n" + bToCapital + "```\n\nf.py\nis done. Try:\n```\nf(1)\n```\n", aBc},
	} {
		t.Run(name, func(t *testing.T) {
			before := files{"f.py": c.before}
			p, err := before.apply("f.py\n"+c.blocks, false)
			must(t, err)
			if got := before.after(p.Changes); !maps.Equal(got, files{"f.py": c.after}) {
				t.Errorf("got %q, want %q", got, c.after)
			}
		})
	}
}

func TestABlockWhoseFileIsInDoubtIsAnError(t *testing.T) {
	workspace := files{"f.py": abc + "x\n", "g.py": "x\n"}
	_, err := workspace.apply(searching("b\n", "B\n")+"Now in g.py, do this:\n<<<<<<< SEARCH\nx\n=======\n>>>>>>> REPLACE\n", false)
	expectError(t, err, "may be for f.py or for g.py")
	_, err = workspace.apply(searching("b\n", "B\n")+"And a new module:\n"+createN, false)
	expectError(t, err, "has no path")
}

func TestAnEditThatIsNotReadIsNeverTakenForProse(t *testing.T) {
	workspace := files{"f.py": abc, "g.py": "g\n"}
	formats := []string{"```diff\n" + head + exact + "```\n", searching("b\n", "B\n"), updating("-b\n+B\n")}
	for unread, want := range map[string]string{
		"g.py\n<<<<<<< ORIGINAL\ng\n=======\nG\n>>>>>>> UPDATED\n":      "marker of a search/replace block",
		"g.py\n<<<<<<< search\ng\n=======\nG\n>>>>>>> replace\n":        "marker of a search/replace block",
		"> g.py\n> <<<<<<< SEARCH\n> g\n":                               "marker of a search/replace block",
		"*** Delete File: g.py\n":                                       "envelope",
		"*** Move to: h.py\n":                                           "envelope",
		"-g\n+G\n":                                                      "part of a diff",
		"+ G\n":                                                         "part of a diff",
		"```diff\n- g\n```\n":                                           "part of a diff",
		"1c1\n< g\n---\n> G\n":                                          "run diff with -u",
		"***************\n*** 1 ****\n! g\n":                            "context diffs",
		"Common subdirectories: a/x and b/x\n":                          "run diff with -r",
		"File a/x is a directory while file b/x is a regular file\n":    "changes its kind",
		"Binary file x has changed\n":                                   "binary",
		indexed("g.py (deleted)") + indexed("h.py"):                     "no hunks follow",
		"g.py\n```python\nG\n```\n":                                     "nothing says what it replaces",
		"n.py\n<source>\nn = 1\n</source>\n":                            "nothing says what it replaces",
		"```python\n# g.py\nG = 1\n```\n":                               "nothing says what it replaces",
		"Then add this to `g.py`:\n\n```python\nG = 1\n```\n":           "nothing says what it replaces",
		"```bash\ngit mv g.py h.py\n```\n":                              "changes a file",
		"```sh\n$ rm -f g.py\n```\n":                                    "changes a file",
		"sed -i 's/g/G/' g.py\n":                                        "changes a file",
		"cat > n.py <<EOF\nn\nEOF\n":                                    "changes a file",
		"<write_to_file>\n<path>n.py</path>\n":                          "editing tool",
		`{"path": "g.py", "old_string": "g", "new_string": "G"}` + "\n": "editing tool",
	} {
		for _, read := range formats {
			for _, input := range []string{read + "\n" + unread, unread + "\n" + read} {
				if _, err := workspace.apply(input, false); err == nil || !strings.Contains(err.Error(), want) {
					t.Errorf("got %v, want %q, for:\n%s", err, want, input)
				}
			}
		}
	}
}
