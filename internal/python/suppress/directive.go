package suppress

import (
	"regexp"
	"slices"
	"strings"
)

// mute is one thing that a comment silences.
type mute struct {
	directive string
	// rule is "" for every rule.
	rule string
	// wholeFile says that it reaches beyond its own statement, with nothing to end it.
	wholeFile bool
}

// within reports whether old silences all that m does.
func (m mute) within(old mute) bool {
	return m.directive == old.directive && (old.wholeFile || !m.wholeFile) && (old.rule == "" || old.rule == m.rule)
}

var (
	mayHoldDirective = regexp.MustCompile(`(?i)noqa|(?:type|mypy|pyright|ty|pyrefly|ruff|isort)\s*:`)

	ignoreComment = regexp.MustCompile(`#\s*(type|pyright|ty|pyrefly):\s*ignore(?:\s*\[([^\]]*)\]|[^\w-]|$)`)
	ignoreErrors  = regexp.MustCompile(`#\s*pyrefly\s*:\s*ignore-errors\b(?:\s*\[([^\]]*)\])?`)
	noqaComment   = regexp.MustCompile(`#\s*((?:ruff|flake8)\s*:\s*)?(?i:noqa)\b(?:\s*:\s*((?:[A-Z]+[0-9]+[\s,]*)+))?`)
	ruffComment   = regexp.MustCompile(`#\s*ruff\s*:\s*(disable|ignore|file-ignore)\s*\[([^\]]*)\]`)
	isortComment  = regexp.MustCompile(`#\s*(?:ruff\s*:\s*)?isort\s*:\s*(skip_file|skip|off)\b`)
	rangeEnd      = regexp.MustCompile(`#\s*(?:ruff\s*:\s*enable\s*\[([^\]]*)\]|(?:ruff\s*:\s*)?isort\s*:\s*on\b)`)
	settings      = regexp.MustCompile(`^#\s*pyright:([^#]*)`)
)

// mutesOf reads a comment. atTop says that no code comes before it, where "type: ignore" or "ty: ignore" silences the file.
func mutesOf(text string, atTop bool) (mutes []mute) {
	add := func(directive, list string, wholeFile bool) {
		for _, rule := range rules(list) {
			mutes = append(mutes, mute{directive, rule, wholeFile})
		}
	}
	for _, m := range ignoreComment.FindAllStringSubmatch(text, -1) {
		add(m[1], m[2], atTop && (m[1] == "type" || m[1] == "ty"))
	}
	for _, m := range ignoreErrors.FindAllStringSubmatch(text, -1) {
		add("pyrefly", m[1], true)
	}
	for _, m := range noqaComment.FindAllStringSubmatch(text, -1) {
		add("noqa", m[2], m[1] != "")
	}
	for _, m := range ruffComment.FindAllStringSubmatch(text, -1) {
		add(m[1], m[2], m[1] == "file-ignore")
	}
	for _, m := range isortComment.FindAllStringSubmatch(text, -1) {
		add(m[1], "", m[1] == "skip_file")
	}
	if m := settings.FindStringSubmatch(text); m != nil && !strings.HasPrefix(strings.TrimSpace(m[1]), "ignore") {
		for setting := range strings.SplitSeq(withoutSpaces(m[1]), ",") {
			if muted, ok := parseLoosening(setting); ok {
				mutes = append(mutes, muted)
			}
		}
	}
	return append(mutes, mypyMutes(text)...)
}

// parseLoosening reads one setting of a "pyright:" comment. A rule that is left as an error or a warning still blocks.
func parseLoosening(setting string) (m mute, ok bool) {
	switch name, value, _ := strings.Cut(setting, "="); name {
	case "basic":
		return mute{"mode", "", true}, true
	case "standard": // It loosens a strict project.
		return mute{"mode", name, true}, true
	default:
		return mute{"setting", name, true}, slices.Contains([]string{"false", "none", "information"}, value)
	}
}

// rules splits a list of rules. An empty list gives "", which stands for them all.
func rules(list string) []string {
	if names := strings.Fields(strings.ReplaceAll(list, ",", " ")); len(names) > 0 {
		return names
	}
	return []string{""}
}

// ranges holds, by rule, the mutes that last until a later comment ends them. Removing that comment widens them.
type ranges map[string][]*mute

func (open ranges) follow(c *comment) {
	for i, m := range c.mutes {
		if m.directive == "disable" || m.directive == "off" {
			open[m.rule] = append(open[m.rule], &c.mutes[i])
		}
	}
	if end := rangeEnd.FindStringSubmatch(c.text); end != nil {
		for _, rule := range rules(end[1]) {
			delete(open, rule)
		}
	}
}

// finish extends the ranges that nothing has ended to the whole file.
func (open ranges) finish() {
	for _, mutes := range open {
		for _, m := range mutes {
			m.wholeFile = true
		}
	}
}
