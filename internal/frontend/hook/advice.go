package hook

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/text"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/judge"
	"shadowlens/internal/frontend/summary"
)

const maxUnformatted = 3

// advice is what the checks of an event have found.
type advice struct {
	// problems are some of the count that were found.
	problems []string
	count    int
	reported map[judge.Problem]bool
	// help holds the lines that follow the problems.
	help        []string
	unformatted []unformatted
	// mentions describes the texts that still have a removed name.
	mentions []string

	// introduced and fixed let a later edit say that it has mended a problem.
	introduced, fixed []problemKey
	// misfit says that we cannot tell what the edit does to its file.
	misfit bool
}

func noAdvice() advice { return advice{reported: map[judge.Problem]bool{}} }

// dependsOnAnswer reports whether the other edits of the model's answer, or the client's loose matching, may change the advice.
func (a advice) dependsOnAnswer() bool {
	return a.count > 0 || len(a.unformatted) > 0 || len(a.mentions) > 0 || a.misfit
}

// unformatted is a place that the project's formatter would rewrite.
type unformatted struct{ place, message string }

// addHelp notes what may help with a result's blocking findings: a ready fix, or that the project's own tool might disagree.
func (r *run) addHelp(w judge.Workspace, result *api.Result) {
	if len(r.help) > 0 {
		return // one workspace's is long enough
	}
	for _, fix := range summary.ReadyFixes(result) {
		r.help = append(r.help, r.line(fmt.Sprintf("%s's safe fix for %s:", fix.Tool, r.shown(w.Root.Join(fix.File)))))
		r.help = append(r.help, lists.Map(fix.Hunks, r.verbatim)...)
	}
	isLint := func(f finding.Finding) bool { return f.Blocks() && result.KindOf(f.Source) == api.KindQuality }
	for _, note := range result.Notes {
		if note.Code == api.NoteOtherVersion && r.event.moment == atStop && slices.ContainsFunc(result.Effect.Introduced, isLint) {
			r.help = append(r.help, r.line(note.Text))
		}
	}
}

func (r *run) addFormatting(w judge.Workspace, result *api.Result) {
	for _, f := range slices.Concat(result.Effect.Introduced, result.Effect.Late) {
		u := unformatted{fmt.Sprintf("%s:%d (%s)", r.shown(w.Root.Join(f.File)), f.Range.StartLine, f.Source), f.Message}
		if result.IsFormatter(f.Source) && !slices.Contains(r.unformatted, u) {
			r.unformatted = append(r.unformatted, u)
		}
	}
}

// formatting describes what the formatter would rewrite, or returns "".
func (r *run) formatting() string {
	if len(r.unformatted) == 0 {
		return ""
	}
	places := summary.FirstOf(r.unformatted, maxUnformatted, r.describeUnformatted)
	return opening + "formatting, which blocks nothing:\n" + strings.Join(places, "\n")
}

// describeUnformatted keeps the blank lines of the code that a formatter's message quotes.
func (r *run) describeUnformatted(u unformatted) string {
	sentence, code, _ := strings.Cut(u.message, "\n")
	lines := []string{r.line(u.place + ": " + sentence)}
	for line := range strings.Lines(code) {
		lines = append(lines, r.verbatim(strings.TrimSuffix(line, "\n")))
	}
	return strings.Join(lines, "\n")
}

func (r *run) addMentions(w judge.Workspace, result *api.Result) {
	mentions := lists.Filter(result.Effect.Introduced, func(f finding.Finding) bool { return f.Code == finding.Mention })
	r.mentions = lists.Union(r.mentions, r.describe(w, result, mentions))
}

// mentioned describes where a removed name is left, or returns "".
func (r *run) mentioned() string {
	if len(r.mentions) == 0 {
		return ""
	}
	return joined(opening+"mentions of a removed name, which block nothing:", joined(lists.Map(r.mentions, r.line)...))
}

// adviceForPerson is for a stop that does not block, since the agent hears nothing of that.
func (r *run) adviceForPerson() string {
	if r.event.moment != atStop {
		return ""
	}
	if len(r.unformatted) == 0 {
		return r.mentioned()
	}
	places := lists.Map(r.unformatted, func(u unformatted) string { return u.place })
	return joined(r.mentioned(), opening+r.line("this turn left unformatted code at "+text.Listed(places, maxUnformatted)))
}
