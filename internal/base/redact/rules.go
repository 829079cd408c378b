package redact

import (
	"regexp"
	"slices"
	"strings"
)

// A rule finds one kind of secret. Each group of its pattern that takes part in a match is a secret.
type rule struct {
	// Every match holds one of the hints, in lower case. A text without any is not searched, which saves time.
	hints   []string
	pattern *regexp.Regexp
	// harmless, if set, reports that a match is no secret. lead is the part of the match before the value.
	harmless func(lead, value string) bool
}

func (r rule) find(s, lower string) []span {
	if !slices.ContainsFunc(r.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return nil
	}
	var found []span
	for _, match := range r.pattern.FindAllStringSubmatchIndex(s, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			start, end := group[0], group[1]
			if start < end && (r.harmless == nil || !r.harmless(s[match[0]:start], s[start:end])) {
				found = append(found, span{start, end})
			}
		}
	}
	return found
}

const (
	cut = `(?:` + ellipsis + `|\` + escapedEllipsis + `)`
	// wordStart also counts the end of an escape, as in a quoted "\n" or a URL's "%20".
	wordStart = `(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-Fa-f]{2})`

	// These prefixes are followed by letters and digits, and those of dashedToken by words too.
	plainToken  = `(?:gh[pousr]_|npm_|hf_|[sr]k_(?:live|test)_|whsec_|dop_v1_|shpat_)`
	dashedToken = `(?:github_pat_|glpat-|xox[abeoprs]-|xapp-\d-|pypi-AgE|AIza|ya29\.)`
	awsKey      = `(?:AKIA|ASIA|ABIA|ACCA)`

	keyHeader = `[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`
	keyGap    = `(?:[\s"']|\\[nr]|\\x0[ad])*`
	base64    = `[A-Za-z0-9+/=]`

	// A name counts if it ends in one of these, so max_tokens and password_length do not.
	secretName = `(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|auth|refresh|secret|private)[_-]?(?:key|token))`
	// A quote that is followed by a space or a bracket closes a string such as "password=", and opens none.
	quotedValue = `[bru]?(?:"([^\s"\]),](?:[^"\\\n` + ellipsis + `]|\\.)*)?|'([^\s'\]),](?:[^'\\\n` + ellipsis + `]|\\.)*)?|` +
		`\\["']([^\s\\\]),][^\\\n` + ellipsis + `]*)?)`
)

var (
	secretNameHints = []string{"pass", "secret", "token", "key"}

	// privateKey matches a whole block, whatever quotes or diff signs surround its lines, or else as much as there is of one.
	privateKey = regexp.MustCompile(`(-----BEGIN ` + keyHeader + `(?:(?:-{0,4}[^-])*-{5,}END ` + keyHeader +
		`|(?:` + keyGap + base64 + `{16,})*(?:` + keyGap + base64 + `*` + cut + `)?))`)
	lineText = regexp.MustCompile(`[^\r\n]+`)

	rules = []rule{
		{
			hints: strings.Fields(`ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ k_live_ k_test_ whsec_ dop_v1_ shpat_
				github_pat_ glpat- xox xapp- sk- pypi-age aiza ya29. akia asia abia acca eyj`),
			pattern: regexp.MustCompile(wordStart + `(?:` +
				`((?:` + plainToken + `[A-Za-z0-9]{16}|` + dashedToken + `[\w-]{10}|` + awsKey + `[A-Z0-9]{16})[\w-]*)|` +
				`(sk-[\w-]{16,})|` +
				`(eyJ[\w-]{8,}\.[\w-]{8,}[\w.-]*)|` +
				`((?:` + plainToken + `|` + dashedToken + `|` + awsKey + `|sk-|eyJ)[\w.-]+)` + cut + `)`),
		},
		{
			hints:   []string{"hooks.slack.com"},
			pattern: regexp.MustCompile(`hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]+)`),
		},
		{hints: []string{"private key"}, pattern: privateKey},
		{
			hints:   []string{"authorization"},
			pattern: regexp.MustCompile(`(?i)authorization[\\"'\]]*[ \t]*[:=,][ \t\\"']*(?:bearer|basic|token)[ \t]+([\w.~+/=-]+)`),
		},
		{
			hints:    []string{"bearer"},
			pattern:  regexp.MustCompile(`(?i)bearer[ \t]+([\w.~+/=-]+` + cut + `?)`),
			harmless: func(_, value string) bool { return prose.MatchString(value) },
		},
		{
			// The second form is cut before its @, where only digits could be a port.
			hints:   []string{"://"},
			pattern: regexp.MustCompile(`://[^\s:/"']*:(?:([^\s/"']+)@|(\d*[^\s/"'\d@][^\s/"'@]*)` + cut + `)`),
		},
		{
			// password = "x", password: str = "x", "password": "x"
			hints:    secretNameHints,
			pattern:  regexp.MustCompile(secretName + `[\\"'\]]*[ \t]*(?::[\w \t.|\[\]]{1,40}=|[:=])[ \t]*` + quotedValue),
			harmless: isLexicalToken,
		},
		{
			// password=x, as in a URL, a command line or an environment
			hints:    secretNameHints,
			pattern:  regexp.MustCompile(secretName + `=([^\s"'` + "`" + `=&;,)\\][^\s"'` + "`" + `&;,)\\]*)`),
			harmless: isKeywordArgument,
		},
		{
			// password: x and password = x are usually Python, so the value must look generated.
			hints:   secretNameHints,
			pattern: regexp.MustCompile(secretName + `[ \t]*[:=][ \t]+([A-Za-z0-9+/=-]{20,})`),
			harmless: func(_, value string) bool {
				return len(digits.FindAllStringIndex(value, 2)) < 2
			},
		},
	}

	digits = regexp.MustCompile(`\d+`)
	prose  = regexp.MustCompile(`^[A-Za-z][a-z]{0,14}\.?$`)
	code   = regexp.MustCompile(`^(?:(?:None|True|False|\.\.\.|[bfru]|(?:self|cls)\.[\w.]+|\$?\{\w*\}|\$[A-Z_]+|%s)$|[A-Za-z_.]+[(\[])`)
)

// isKeywordArgument reports whether a value names a secret without holding it, as in password=None or password=args.password.
func isKeywordArgument(lead, value string) bool {
	owner, sameName := strings.CutSuffix(value, strings.TrimSuffix(lead, "="))
	return sameName && (owner == "" || strings.HasSuffix(owner, ".")) || code.MatchString(value) || isLexicalToken(lead, value)
}

// isLexicalToken tells the token of a parser, which is a short word or a sign, from a credential.
func isLexicalToken(lead, value string) bool {
	return strings.HasPrefix(lead, "token") && len(value) < 12 && (len(value) < 6 || !digits.MatchString(value)) &&
		!strings.HasSuffix(value, ellipsis)
}
