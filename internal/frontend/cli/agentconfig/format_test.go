package agentconfig

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func smallServer() jsonFile { return jsonFile{servers{"s", object{{"command", "x"}}}} }

func smallHooks() jsonFile {
	return jsonFile{hooks{grouped: true, handler: claudeHandler, events: []event{{name: "Stop", timeout: stopTimeout}}}}
}

// roundTrip adds to before, checks that adding again does nothing and that removing restores before, and returns the addition's result.
func roundTrip(t interface{ Fatalf(string, ...any) }, f format, before string) string {
	added, err := f.add(before, Options{})
	if err != nil || added == before {
		t.Fatalf("adding to %q gave %q, %v", before, added, err)
	}
	if again, err := f.add(added, Options{}); err != nil || again != added {
		t.Fatalf("adding again to %q gave %q, %v", added, again, err)
	}
	if rest, _, err := f.remove(added); err != nil || rest != before {
		t.Fatalf("removing from %q gave %q, %v; want %q", added, rest, err, before)
	}
	return added
}

func TestAnAdditionFollowsTheFilesLayoutAndRemovalUndoesIt(t *testing.T) {
	const block = "[mcp_servers.shadowlens]\ncommand = \"shadowlens\"\nargs = [\"mcp\", \"--concise\"]\ntool_timeout_sec = 630"
	const inline = `shadowlens = { command = "shadowlens", args = ["mcp", "--concise"], tool_timeout_sec = 630 }`
	for name, c := range map[string]struct {
		format        format
		before, after string
	}{
		"one line": {smallServer(), `{"s": {"a": {}}}`, `{"s": {"a": {}, "shadowlens": {"command": "x"}}}`},
		"tabs and CRLF": {
			smallServer(), "{\r\n\t\"s\": {\r\n\t\t\"a\": {}\r\n\t}\r\n}",
			"{\r\n\t\"s\": {\r\n\t\t\"a\": {},\r\n\t\t\"shadowlens\": {\r\n\t\t\t\"command\": \"x\"\r\n\t\t}\r\n\t}\r\n}",
		},
		"a comment after the last member": {
			smallServer(), "{\n \"a\": 1 // one\n} // end",
			"{\n \"a\": 1, // one\n \"s\": {\n  \"shadowlens\": {\n   \"command\": \"x\"\n  }\n }\n} // end",
		},
		"a trailing comma": {smallServer(), `{"s": {"a": {},},}`, `{"s": {"a": {}, "shadowlens": {"command": "x"},},}`},
		"a table of comments": {
			smallServer(), "{\"s\": {\n  // none\n}}", "{\"s\": {\n  // none\n  \"shadowlens\": {\n    \"command\": \"x\"\n  }\n}}",
		},
		"another hook of the event": {
			smallHooks(), `{"hooks": {"Stop": [{"hooks": [{"command": "not-shadowlens hook"}]}]}}`,
			`{"hooks": {"Stop": [{"hooks": [{"command": "not-shadowlens hook"}]}, {"hooks": [{"type": "command", "command": "` + guard + `shadowlens hook", "timeout": 70}]}]}}`,
		},
		"TOML with CRLF":            {tomlFile{}, "a = 1 # one\r\n", "a = 1 # one\r\n\r\n" + strings.ReplaceAll(block, "\n", "\r\n") + "\r\n"},
		"TOML without a last break": {tomlFile{}, "mcp_servers.a.command = 'a'", "mcp_servers.a.command = 'a'\n\n" + block},
		"TOML that quotes a header": {tomlFile{}, "a = '''\n" + block + "'''\n", "a = '''\n" + block + "'''\n\n" + block + "\n"},
		"an inline TOML table":      {tomlFile{}, "mcp_servers = { a = {} }\n", "mcp_servers = { " + inline + ", a = {} }\n"},
		"an empty inline table":     {tomlFile{}, "mcp_servers = {}\n", "mcp_servers = { " + inline + "}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := roundTrip(t, c.format, c.before); got != c.after {
				t.Errorf("got  %q\nwant %q", got, c.after)
			}
		})
	}
}

func TestRemovalRestoresJSONHoweverItIsSpaced(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end")
		gaps := rapid.SampledFrom([]string{"", " ", "\n", "\n\t", "\n\n    ", " \n", " // a, }  \n", "/* , */", " /* a\n b */ "})
		var text strings.Builder
		for token := range strings.FieldsSeq(`{ "s" : { "a" : { } ? } , "hooks" : { "Stop" : [ { "hooks" : [ ] } ? ] ? } ? }`) {
			if token == "?" {
				token = rapid.SampledFrom([]string{"", ","}).Draw(t, "trailing comma")
			}
			text.WriteString(token + gaps.Draw(t, "gap"))
		}
		roundTrip(t, append(smallServer(), smallHooks()...), strings.ReplaceAll(text.String(), "\n", lineEnd))
	})
}

func TestTheUsersVersionOfAnEntryIsKeptAndCanBeRemoved(t *testing.T) {
	stop := func(handlers string) string { return `{"hooks": {"Stop": [{"hooks": [` + handlers + `]}]}}` }
	for name, c := range map[string]struct {
		format     format
		text, rest string
	}{
		"a server with env": {smallServer(), `{"s": {"shadowlens": {"env": {"A": "b"}}, "a": {}}}`, `{"s": {"a": {}}}`},
		"below a comment":   {smallServer(), "{\"s\": {\"a\": {}, // a\n\"shadowlens\": {}}}", "{\"s\": {\"a\": {} // a\n}}"},
		"a quoted path":     {smallHooks(), stop(`{"command": "'/my bin/shadowlens' hook --deny"}`), `{}`},
		"flags first":       {smallHooks(), stop(`{"command": "A=b shadowlens --log-level debug hook 2>&1"}`), `{}`},
		"separate args":     {smallHooks(), stop(`{"command": "shadowlens", "args": ["hook"]}`), `{}`},
		"a shared group":    {smallHooks(), stop(`{"command": "` + guard + `shadowlens hook"}, {"command": "a"}`), stop(`{"command": "a"}`)},
		"a joined command":  {smallHooks(), stop(`{"command": "a && shadowlens hook"}`), stop(`{"command": "a && shadowlens hook"}`)},
		"another event": {
			smallHooks(), `{"hooks": {"on": true, "Stop": [{"hooks": [{"command": "/bin/shadowlens hook"}]}], "X": [{"hooks": [{"command": "shadowlens hook"}]}]}}`,
			`{"hooks": {"on": true}}`,
		},
		"TOML with a subtable": {
			tomlFile{}, "a = 1\n\n[mcp_servers.'shadowlens']\nargs = [\n 'mcp',\n]\n\n[mcp_servers.shadowlens.env]\nA = 'b'\n\n# mine\n[b]\n",
			"a = 1\n\n# mine\n[b]\n",
		},
		"dotted TOML keys":      {tomlFile{}, "[mcp_servers]\nshadowlens.command = 'x'\na.command = 'a'\n", "[mcp_servers]\na.command = 'a'\n"},
		"last in inline tables": {tomlFile{}, "mcp_servers = { a = {}, shadowlens = {} }\n", "mcp_servers = { a = {} }\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := c.format.add(c.text, Options{}); err != nil || got != c.text {
				t.Errorf("adding gave %q, %v", got, err)
			}
			if got, _, err := c.format.remove(c.text); err != nil || got != c.rest {
				t.Errorf("removing gave %q, %v; want %q", got, err, c.rest)
			}
		})
	}
}

func TestAFileOfTheWrongShapeIsRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct {
		format      format
		text, cause string
	}{
		{smallServer(), "{\n\"s\" 1}", "not valid JSON: line 2"},
		{smallServer(), "/* open", "not valid JSON"},
		{smallServer(), `[]`, "the top level is not an object"},
		{smallServer(), `{"s": null}`, `"s" is not an object`},
		{smallServer(), `{"s": {}, "s": {}}`, `"s" appears twice`},
		{smallServer(), `{"s": {"shadowlens": 1}}`, `"s.shadowlens" is not an object`},
		{smallHooks(), `{"hooks": {"Stop": {}}}`, `"hooks.Stop" is not an array`},
		{smallHooks(), `{"hooks": {"Stop": [{"hooks": ["a"]}]}}`, `"hooks.Stop[0].hooks[0]" is not an object`},
		{tomlFile{}, "a = 1\nb = \n", "not valid TOML: line 2"},
		{tomlFile{}, "[[mcp_servers]]\n", `"mcp_servers" is not a table`},
	} {
		_, addErr := c.format.add(c.text, Options{})
		_, _, removeErr := c.format.remove(c.text)
		for _, err := range []error{addErr, removeErr} {
			if err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("%q: got %v, want %s", c.text, err, c.cause)
			}
		}
	}
}
