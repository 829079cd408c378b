package redact

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"shadowlens/internal/testenv"

	"pgregory.net/rapid"
)

// The examples are assembled here so that no secret scanner takes them for real.
const (
	random  = "0123456789abcdefghijABCDEFGHIJ012345"
	github  = "ghp_" + random
	jwt     = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random
	keyHead = "-----BEGIN RSA PRIVATE" + " KEY-----"
	keyFoot = "-----END RSA PRIVATE" + " KEY-----"
)

func TestSecretsAreHidden(t *testing.T) {
	// Each text has its secrets between « and ».
	for _, marked := range []string{
		"use «" + github + "», or «github_pat_" + random + "» «" + github + "»",
		"«AKIA" + "IOSFODNN7EXAMPLE» «xoxb-" + "1234-5678-abcdef» «sk-ant-api03-" + random + "»",
		"«sk_live_" + random + "» «AIza" + random + "» «glpat-" + random + "» «npm_" + random + "»",
		"session «" + jwt + "» expired",
		`'one\n«` + github + `»' x%20«` + github + "» KEY_«" + github + "»",
		"https://hooks.slack.com/services/«T000/B000/XXXX»",
		"a\n«" + keyHead + "\nProc-Type: 4,ENCRYPTED\n" + random + "\nAb==\n" + keyFoot + "»\nb",
		"-«" + keyHead + "\n-" + random + "\n-" + keyFoot + "»",
		"«" + keyHead + "\n" + random + "»\nand so on",
		"Authorization: Bearer «opaque»", `{"authorization": "Basic «dXNlcjpwdw==»"}`, "sent Bearer «abc.123» twice",
		"postgres://admin:«p@ss»@db:5432/shop", "redis://:«pw»@cache",
		"password=«hunter2» user=ann", "password=«secret»", "DB_PASSWORD=«swordfish»", "?access_token=«abcd»&page=2",
		"--token=«abc123def»", `password = "«two words»"`, `{'api_key': '«abc»'}`, `os.environ["SECRET_KEY"] = "«abc»"`,
		`(password: str | None = "«hunter2»") -> None`, `password="«a\"b»"`, `password=b'«abc»'`,
		"aws_secret_access_key = «wJalr7UtnFEMI/K7MDENG/bPxRfiCY»", "X-Api-Key: «" + random + "»",
		"«hunter2» and «hunter2hunter2»", "«hunter2000»", "x«hunt»…", `'«it\'s»'`,
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := regexp.MustCompile("«[^»]*»").ReplaceAllLiteralString(marked, Marker)
		got, n := New([]string{"hunter2", "r2000", "it's", ""}).Redact(text)
		if got != want || n != strings.Count(marked, "«") {
			t.Errorf("Redact(%q) = %q, %d; want %q", text, got, n, want)
		}
	}
}

func TestOrdinaryTextStaysReadable(t *testing.T) {
	for _, text := range []string{
		`"token" is not defined`, `No parameter named "token"`, `Variable "token" is not accessed`,
		`Argument of type "Literal[3]" cannot be assigned to parameter "password" of type "str" in function "login"`,
		`Type "(password: str = "") -> None" is not assignable to declared type "int"`,
		`Type "(token: OAuth2Token, secret: str = '', password: str = ...) -> None" is not assignable to "int"`,
		`Type "Literal['password=']" is not assignable to declared type "int"`,
		"Local variable `token` is assigned to but never used", "def sign(private_key: Ed25519PrivateKeyWrapper): ...",
		`if token == "identifier1":`, `token = "("`, "token = next(tokens)", "max_tokens=1000000", "password = input()",
		"connect(password=password, api_key=args.api_key, secret=None, token=tok)", `f(password=os.environ["PW"])`,
		"the bearer token has expired", "task-scheduler-configuration-file", "sk-learn-utils", "npm_config_registry",
		"http://localhost:8080/a@b", "ssh://git@example.com/repo", "-----BEGIN PUBLIC KEY-----", "password=" + Marker,
	} {
		if got, n := (*Redactor)(nil).Redact(text); got != text || n != 0 {
			t.Errorf("Redact(%q) = %q, %d", text, got, n)
		}
	}
}

func TestSecretsThatPyrightCutsOrEscapesAreHidden(t *testing.T) {
	testenv.NeedsTools(t, "pyright")
	const long, quoted = "LEAKED-configured-literal-that-is-longer-than-fifty-characters", `LEAKED it's \ "é"`
	padding := strings.Repeat("x", 35) + " "
	values := []string{
		long, padding + long, quoted, padding + "ghp_LEAKED" + random, padding + "AKIALEAKED0123456789", padding + "eyJLEAKED" + jwt,
		padding + "Bearer LEAKED" + random, "password='LEAKED'", `{"password": "LEAKED` + random + `"}`,
		keyHead + "\nLEAKED" + random, "postgresql://administrator_of_things:LEAKED" + random + "@db",
	}
	var source strings.Builder
	for _, value := range values {
		literal := strconv.Quote(value)
		source.WriteString("a: int = " + literal + "\na: int = b" + strings.ReplaceAll(literal, "é", `\xc3\xa9`) + "\n")
	}
	pyright := exec.CommandContext(t.Context(), "pyright", "a.py")
	pyright.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(pyright.Dir, "a.py"), []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := pyright.Output()
	if !strings.Contains(string(output), ellipsis) || strings.Count(string(output), "LEAKED") < 2*len(values) {
		t.Fatalf("pyright did not quote each value (%v):\n%s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		if got, _ := New([]string{long, quoted}).Redact(line); strings.Contains(got, "LEAKED") {
			t.Errorf("not hidden: %s", got)
		}
	}
}

func TestRedactingTwiceChangesNothingAndLeavesNoLiteral(t *testing.T) {
	fragment := rapid.SampledFrom([]string{
		github, jwt, keyHead, keyFoot, Marker, ellipsis, "password", "token", "=", ":", " ", `"`, "'", `\`, "Bearer ", "://", "@",
		"ghp_", "abc", "RED", "]", "[", "x1", "\n", "\xff",
	})
	join := func(t *rapid.T, most int) string {
		return strings.Join(rapid.SliceOfN(fragment, 1, most).Draw(t, "fragments"), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		literal, text := join(t, 2), join(t, 20)
		r := New([]string{literal})
		once, n := r.Redact(text)
		if twice, again := r.Redact(once); twice != once || again != 0 {
			t.Fatalf("%q became %q and then %q", text, once, twice)
		}
		if added := strings.Count(once, Marker) - strings.Count(text, Marker); added != n {
			t.Fatalf("counted %d of %d in %q", n, added, once)
		}
		for piece := range strings.SplitSeq(once, Marker) {
			if strings.Contains(piece, literal) {
				t.Fatalf("%q is left in %q", literal, once)
			}
		}
	})
}

func TestPrintableKeepsOnlyText(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\né 😀":                              "a\tb\né 😀",
		"\x1b[1;31mred\x1b[0m\x1b[?25l":          "red",
		"\x1b]8;;file:///a\x1b\\link\x1b]8;;\a.": "link.",
		"\x1b]0;never closed\nnext":              "\nnext",
		"a\r\nb\x00\b\x7f\x1b(Bc\x1b":            "a\nbc",
		"\u009b2Ja\u202eb\xff":                   "ab\uFFFD",
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %q, want %q", text, got, want)
		}
	}
}

// BenchmarkRedact shows that time is linear: for each text, the throughput is the same at both sizes.
func BenchmarkRedact(b *testing.B) {
	r := New([]string{strings.Repeat("a", 499) + "b"})
	for name, unit := range map[string]string{
		"prose": `"total" is not defined `, "tokens": github + " ", "cuts": "ghp_a…", "keys": keyHead, "urls": "://a:b",
		"names": `password="`, "near-literal": strings.Repeat("a", 600) + "c…",
	} {
		for _, size := range []int{100_000, 1_000_000} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Redact(text)
				}
			})
		}
	}
}

func TestEachLineOfAPrivateKeyIsHiddenInItsPlace(t *testing.T) {
	got := PrivateKeys("KEY = '''" + keyHead + "\r\n" + random + "\n" + keyFoot + "'''\nx = 1\n")
	if want := "KEY = '''[REDACTED]\r\n[REDACTED]\n[REDACTED]'''\nx = 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
