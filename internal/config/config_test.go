package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func override(t *testing.T, c Config, object string) (Config, error) {
	t.Helper()
	var overrides map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &overrides); err != nil {
		t.Fatal(err)
	}
	return c.WithOverrides(overrides)
}

func overridden(t *testing.T, object string) Config {
	t.Helper()
	c, err := override(t, Default(), object)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestLaterLayersWinAndListsAddUp(t *testing.T) {
	server, err := FromEnviron([]string{"SHADOWLENS_REQUEST_TIMEOUT_SECONDS=7", "SHADOWLENS_UV_OFFLINE=false"})
	if err != nil || server.RequestTimeout() != 7*time.Second || server.SubprocessTimeout() != 5*time.Minute || server.UVOffline {
		t.Fatalf("got %+v, %v", server, err)
	}
	project, err := server.WithProject([]byte("\uFEFF[tool.shadowlens]\r\ndefault_mode = 'strict'\r\n[tool.agent_quality_mcp]\r\n" +
		"default_mode = 'quick'\r\nuv_offline = true\r\nsecret_redaction_patterns = ['b']\r\n"))
	if err != nil || project.DefaultMode != Strict || !project.UVOffline {
		t.Fatalf("got %+v, %v", project, err)
	}
	request, err := override(t, project, `{"default_mode": null, "default_safety_mode": "preview_safe_fixes",
		"strict_patches": true, "secret_redaction_patterns": ["a", "b"]}`)
	if err != nil || request.DefaultMode != Strict || request.DefaultSafetyMode != PreviewSafeFixes || !request.StrictPatches ||
		!slices.Equal(request.RedactionLiterals(), []string{"a", "b"}) {
		t.Errorf("got %+v, %v", request, err)
	}
	if !slices.Equal(project.RedactionLiterals(), []string{"b"}) || project.StrictPatches {
		t.Errorf("the request changed the project's settings: %+v", project)
	}
}

func TestARefusalNamesTheKeyAndKeepsOnlyTheLiterals(t *testing.T) {
	base := overridden(t, `{"strict_patches": true}`)
	for _, setting := range []string{
		`"uv_offline" = false`, `"strict_patches" = false`, `"uv_offline" = "true"`, `"default_safety_mode" = "apply_safe_fixes"`,
		`"default_safety_mode" = "rash"`, `"command_paths" = {}`, `"max_patch_bytes" = 1`, `"request_timeout_seconds" = 9999`,
		`"Default_Mode" = "quick"`, `"preserve_shadow_workspace" = true`, `"workspace_exclusions" = "docs"`,
		`"workspace_exclusions" = ["../x"]`, `"workspace_exclusions" = ["/x"]`, `"workspace_exclusions" = ["."]`,
		`"workspace_exclusions" = ["a/**/b"]`, `"workspace_exclusions" = [""]`, `"secret_file_patterns" = ["[a"]`,
		`"secret_file_patterns" = ["a/b"]`, `"secret_file_patterns" = [1]`,
	} {
		key, value, _ := strings.Cut(setting, " = ")
		check := func(c Config, err error) {
			if err == nil || errors.Is(err, ErrSyntax) || !strings.Contains(err.Error(), key) {
				t.Errorf("%s: got %v", setting, err)
			}
			if c.DefaultMode != Standard || !c.UVOffline || !c.StrictPatches || !slices.Equal(c.RedactionLiterals(), []string{"pw"}) {
				t.Errorf("%s: got %+v", setting, c)
			}
		}
		check(override(t, base, `{"default_mode": "quick", "secret_redaction_patterns": ["pw"], `+key+": "+value+"}"))
		check(base.WithProject([]byte("[tool.agent_quality_mcp]\ndefault_mode = 'quick'\n" + setting +
			"\n[tool.shadowlens]\nsecret_redaction_patterns = ['pw']")))
	}
}

func TestLiteralsAreBoundedAndNeverQuoted(t *testing.T) {
	var many []string
	for i := range maxLiterals {
		many = append(many, fmt.Sprintf(`"hidden%d"`, i))
	}
	overridden(t, `{"secret_redaction_patterns": [`+strings.Join(many[1:], ",")+`, "`+strings.Repeat("é", 500)+`"]}`)
	for _, bad := range []string{strings.Join(many, ","), `"hidden` + strings.Repeat("x", 500) + `"`, `""`, `3`} {
		c, err := override(t, Default(), `{"secret_redaction_patterns": [`+bad+`, "valid"]}`)
		if err == nil || strings.Contains(err.Error(), "hidden") || !slices.Contains(c.RedactionLiterals(), "valid") {
			t.Errorf("%.20s: got %q, %v", bad, c.RedactionLiterals(), err)
		}
	}
}

func TestOnlyBrokenTOMLIsASyntaxError(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "tool = 1": "", "[tool.other]\nx = nan": "", "[tool.shadowlens]\nstrict_patches = false": "",
		"a = 1\n[tool": "syntax", "a = 1\na = 2": "syntax",
		"[tool]\nshadowlens = 1": "refused", "[tool.shadowlens]\ndefault_mode = nan": "refused",
	} {
		_, err := Default().WithProject([]byte(text))
		if (err == nil) != (want == "") || errors.Is(err, ErrSyntax) != (want == "syntax") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestABadVariableIsNamed(t *testing.T) {
	for _, entry := range []string{
		"SHADOWLENS_MAX_PATCH_BYTES=0", "SHADOWLENS_MAX_DIAGNOSTICS=many", "SHADOWLENS_REQUEST_TIMEOUT_SECONDS=99999999999",
		"SHADOWLENS_UV_OFFLINE=maybe", "SHADOWLENS_DEFAULT_SAFETY_MODE=apply_safe_fixes", "SHADOWLENS_DEFAULT_MODE=fast",
	} {
		variable, _, _ := strings.Cut(entry, "=")
		if c, err := FromEnviron([]string{entry}); !strings.Contains(fmt.Sprint(err), variable) || c.Limits != Default().Limits {
			t.Errorf("%s: got %+v, %v", entry, c, err)
		}
	}
}

func TestEachLimitHasTheVariableOfItsKey(t *testing.T) {
	read := func(limits Limits) (values map[string]int) {
		data, _ := json.Marshal(limits)
		if err := json.Unmarshal(data, &values); err != nil {
			t.Fatal(err)
		}
		return values
	}
	for key := range read(Limits{}) {
		if c, err := FromEnviron([]string{"SHADOWLENS_" + strings.ToUpper(key) + "=17"}); err != nil || read(c.Limits)[key] != 17 {
			t.Errorf("%s: got %+v, %v", key, c.Limits, err)
		}
	}
}

func TestTheEnvironmentIsNarrowedAndRead(t *testing.T) {
	kept := []string{"PATH=/a", "HOME=/h", "LC_ALL=C", "PYTHONPATH=/p", "AGENT_QUALITY_MCP_UV=/old", "SHADOWLENS_UV=/new", "PATH=/b"}
	if got := Relevant(append([]string{"GITHUB_TOKEN=x", "POETRY_PYPI_TOKEN_PYPI=x", "PATH"}, kept...)); !slices.Equal(got, kept) {
		t.Errorf("Relevant kept %q", got)
	}
	pin, _ := Pin(kept, "uv")
	got := []string{
		Lookup(kept, "PATH"), pin, DataDir(kept), string(RuntimeDir(kept)),
		DataDir([]string{"HOME=/h", "SHADOWLENS_DATA_DIR=~/d"}), RuntimeDir([]string{"SHADOWLENS_RUNTIME_DIR=/r/"}).OS(),
	}
	want := []string{"/b", "/new", "/h/.local/share/shadowlens", fmt.Sprint("/tmp/shadowlens-", os.Getuid()), "/h/d", "/r"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePublicViewCountsPrivateLists(t *testing.T) {
	public := overridden(t, `{"workspace_exclusions": ["private", ".git"], "secret_file_patterns": ["private"],
		"secret_redaction_patterns": ["private"]}`).Public()
	data, _ := json.Marshal(public)
	if strings.Contains(string(data), "private") || strings.Contains(string(data), "null") ||
		public.WorkspaceExclusions[0] != "<workspace_exclusions:count=17>" ||
		public.SecretFilePatterns[0] != "<secret_file_patterns:count=7>" {
		t.Errorf("got %s", data)
	}
}

func TestDirectoriesAreExcluded(t *testing.T) {
	c := overridden(t, `{"workspace_exclusions": ["vendor", "docs/gen*", "./top", "**/cache/**", "*_pb2.py", "data/"]}`)
	for _, tc := range []struct {
		rel, holds string
		want       bool
	}{
		{"a/node_modules", "", true}, {".venv", "__init__.py", true},
		{"a/py312", "pyvenv.cfg", true}, {".", "pyvenv.cfg", false}, {"src", "", false},
		{"a/vendor", "__init__.py", true}, {"vendored", "", false}, {"docs/generated", "", true}, {"a/docs/generated", "", false},
		{"top", "", true}, {"a/top", "", false}, {"a/cache", "", true}, {"a/data", "", true},
	} {
		if got := c.ExcludesDir(tc.rel, func(name string) bool { return name == tc.holds }); got != tc.want {
			t.Errorf("%+v: got %t", tc, got)
		}
	}
	for rel, want := range map[string]bool{"a/x_pb2.py": true, "docs/gen.py": true, "a/x.py": false, "data": false, "build": false} {
		if got := c.ExcludesFile(rel); got != want {
			t.Errorf("ExcludesFile(%q) = %t", rel, got)
		}
	}
}

func TestSecretFilesAreKnownByName(t *testing.T) {
	c := overridden(t, `{"secret_file_patterns": ["*.P12", ".env.sample"]}`)
	for name, want := range map[string]bool{
		".env": true, ".env.local": true, ".ENV": true, "a.pem": true, "id_rsa": true, "a.p12": true, ".env.sample": true,
		".env.example": false, "id_rsa.pub": false, "key.py": false, ".envrc": false,
	} {
		if got := c.IsSecret(name); got != want {
			t.Errorf("IsSecret(%q) = %t", name, got)
		}
	}
}

func TestAProjectFileInUTF16IsRefusedByThatName(t *testing.T) {
	if _, err := Default().WithProject([]byte("\xff\xfe#\x00")); !errors.Is(err, ErrSyntax) || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("got %v", err)
	}
}

func TestThePublicViewShowsThePinsOfTheGivenToolsAlone(t *testing.T) {
	c, err := FromEnviron([]string{
		"SHADOWLENS_BASEDPYRIGHT_LANGSERVER=/a", "AGENT_QUALITY_MCP_RUFF=wrong", "SHADOWLENS_TOKEN=/private", "SHADOWLENS_DATA_DIR=/d",
	})
	got := c.WithTools([]string{"ruff", "uv", "basedpyright-langserver"}).Public().CommandPaths
	if err != nil || fmt.Sprint(got) != "map[basedpyright-langserver:/a ruff:wrong]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheCacheIsWhereThePlatformKeepsOneUnlessAnAbsolutePathIsGiven(t *testing.T) {
	usual := map[string]string{"linux": "/h/.cache/shadowlens", "darwin": "/h/Library/Caches/shadowlens"}[runtime.GOOS]
	for given, want := range map[string]string{"/c": "/c/shadowlens", "relative": usual, "": usual} {
		if got := CacheDir([]string{"HOME=/h", "XDG_CACHE_HOME=" + given}); got.OS() != want {
			t.Errorf("%q gives %s", given, got)
		}
	}
}
