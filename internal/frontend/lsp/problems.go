package lsp

import (
	"cmp"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/osutil"
)

// The actions that a client can offer for a problem.
const (
	actionInstallTools = "installTools"
	actionOpenFile     = "openFile"
)

// problem is a reason why a folder cannot be checked, or not as its project asks. Its texts are not escaped.
type problem struct {
	root fspath.Abs
	// level is levelBroken, or levelUnchecked if the other checkers still give a verdict.
	level           level
	message, remedy string
	action          string
	// file is the file at fault or, failing that, the one that marks the project. It is "" if there is neither.
	file fspath.Abs
}

// updateProblems brings the state up to date with the latest inspections.
func (s *server) updateProblems() {
	v := s.view()
	outage := s.Setup.Outage()
	var problems []problem
	for _, f := range v.folders {
		found := s.inspections.get(f.path).Inspection
		if found == nil || !s.isProject(v, f.path) || hasNoCode(found) {
			continue
		}
		own := problemsOf(f.path, found)
		if outage != nil {
			const remedy = "Run `shadowlens doctor` to see why."
			own = append(own, problem{root: f.path, level: levelBroken, message: outage.Error(), remedy: remedy})
			outage = nil // it is the whole window's, so one folder tells of it
		}
		for _, p := range own {
			p.file = cmp.Or(p.file, s.markerOf(f.path))
			problems = append(problems, p)
		}
	}
	if !slices.Equal(v.problems, problems) {
		s.change(func(state *state) { state.problems = problems })
	}
}

// hasNoCode is false if the folder could not be scanned.
func hasNoCode(found *api.Inspection) bool { return found.Trust != nil && found.PythonFileCount == 0 }

func (s *server) markerOf(root fspath.Abs) fspath.Abs {
	for _, name := range s.Files.Projects {
		if osutil.Exists(root.Child(name)) {
			return root.Child(name)
		}
	}
	return ""
}

func problemsOf(root fspath.Abs, found *api.Inspection) (problems []problem) {
	if found.ConfigIssue != nil {
		problems = append(problems, configProblem(root, found))
	}
	var missing []string
	for _, c := range found.Checkers {
		switch {
		case c.Runs:
		case c.Essential && c.Installable:
			missing = append(missing, string(c.Name))
		case c.Essential:
			problems = append(problems, problem{root: root, level: levelBroken, message: string(c.Name) + " cannot run", remedy: c.Reason})
		case !c.Default:
			message := string(c.Name) + " does not run, though the project configures it"
			problems = append(problems, problem{root: root, level: levelUnchecked, message: message, remedy: c.Reason})
		}
	}
	if len(missing) > 0 {
		problems = append(problems, problem{
			root: root, level: levelBroken, action: actionInstallTools,
			message: strings.Join(missing, ", ") + " could not be found", remedy: "Run `shadowlens tools install`.",
		})
	}
	return problems
}

// configProblem takes for the file at fault the longest name of a configuration file that the issue has.
func configProblem(root fspath.Abs, found *api.Inspection) problem {
	p := problem{root: root, level: levelBroken, message: *found.ConfigIssue, remedy: "Run `shadowlens doctor` in the folder for details."}
	named := lists.Filter(found.ConfigFiles, func(name string) bool { return strings.Contains(p.message, name) })
	if len(named) > 0 {
		name := slices.MaxFunc(named, func(a, b string) int { return len(a) - len(b) })
		p.file = root.Join(fspath.Rel(name))
		p.action = actionOpenFile
		p.remedy = "Correct " + name + ", and save it."
	}
	return p
}

func (p problem) outcome() string {
	if p.level == levelBroken {
		return "cannot check"
	}
	return "not fully checked"
}

func (v *view) problemTitle(p problem) string {
	return p.level.sign() + " " + p.outcome() + v.inFolder(p.root) + ": " + oneLine(p.message, maxMessageRunes)
}

type problemSummary struct {
	Root    fspath.Abs `json:"root"`
	Folder  string     `json:"folder"`
	Level   level      `json:"level"`
	Message string     `json:"message"`
	Remedy  string     `json:"remedy"`
	Action  *string    `json:"action"`
	URI     string     `json:"uri,omitempty"`
}

func (v *view) problemSummaries() []problemSummary {
	return lists.Map(v.problems, func(p problem) problemSummary {
		entry := problemSummary{
			Root: p.root, Folder: v.folderName(p.root), Level: p.level, Action: orNull(p.action),
			Message: oneLine(p.message, maxMessageRunes), Remedy: oneLine(p.remedy, maxMessageRunes),
		}
		if p.action == actionOpenFile {
			entry.URI = string(v.uriOf(p.file))
		}
		return entry
	})
}

// problemDiagnostics marks each problem at the top of a file, so that an editor which reads no state shows it too.
func (v *view) problemDiagnostics(add addDiagnostic) {
	for _, p := range v.problems {
		severity := protocol.DiagnosticSeverityInformation
		if p.level == levelBroken {
			severity = protocol.DiagnosticSeverityError
		}
		message := "Set-up problem, " + p.outcome() + ": " + oneLine(p.message, maxMessageRunes) + "\n" + oneLine(p.remedy, maxMessageRunes)
		for _, doc := range v.problemDocuments(p) {
			add(doc, protocol.Diagnostic{
				Severity: severity, Source: protocol.NewOptional(name), Code: protocol.String("setup"), Message: protocol.String(message),
			})
		}
	}
}

// problemDocuments falls back on the folder's open files, if nothing else would show that the folder cannot be checked.
func (v *view) problemDocuments(p problem) (docs []document) {
	if p.file != "" {
		return v.documents(p.file)
	}
	for _, b := range v.buffers {
		if p.level == levelBroken && !v.client.stateNotifications && p.root.Contains(b.path) {
			docs = append(docs, b.document())
		}
	}
	return docs
}
