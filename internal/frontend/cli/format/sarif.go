package format

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/lists"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind  string            `json:"columnKind"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID    string       `json:"id"`
	Short sarifMessage `json:"shortDescription"`
	Full  sarifMessage `json:"fullDescription"`
	Help  sarifMessage `json:"help"`
}

type sarifMessage struct {
	Text string `json:"text"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool          `json:"executionSuccessful"`
	Notifications       []sarifResult `json:"toolExecutionNotifications"`
}

// sarifResult is also a notification, which has only a level and a message.
type sarifResult struct {
	RuleID    string          `json:"ruleId,omitempty"`
	Level     string          `json:"level"`
	Message   sarifMessage    `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn,omitempty"`
	EndLine     int `json:"endLine,omitempty"`
	EndColumn   int `json:"endColumn,omitempty"`
}

// SARIF returns a result as a SARIF 2.1.0 log. root is as for GitHub.
func SARIF(r *api.Result, root fspath.Rel, version string) []byte {
	located, general := annotate(r, root)
	failure, failed := failureAnnotation(r)
	if failed {
		// An empty list would mean a clean run, and GitHub takes neither a log without the list nor a result without a place.
		failure.file = cmp.Or(string(root), ".")
		located = append([]annotation{failure}, located...)
	} else {
		title, detail := summary.Verdict(r)
		verdict := annotation{severity: finding.Info, message: title + ". " + detail}
		if r.NothingChecked() {
			verdict.severity = finding.Warning
		}
		general = append(general, verdict)
	}

	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: lists.Map(located, sarifResultOf)}
	driver := sarifDriver{Name: "shadowlens", Version: version, Rules: []sarifRule{}}
	for _, m := range located {
		id := redact.Printable(m.rule)
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == id }) {
			driver.Rules = append(driver.Rules, sarifRule{id, sarifText(m.about.title), sarifText(m.about.full), sarifText(m.about.help)})
		}
	}
	run.Tool.Driver = driver
	run.Invocations = []sarifInvocation{{ExecutionSuccessful: !failed, Notifications: lists.Map(general, sarifResultOf)}}
	return JSON(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func sarifResultOf(m annotation) sarifResult {
	result := sarifResult{Level: string(m.severity), Message: sarifText(m.message)}
	if m.severity == finding.Info {
		result.Level = "note"
	}
	if m.file != "" {
		var place sarifLocation
		place.Physical.Artifact.URI = (&url.URL{Path: m.file}).String()
		place.Physical.Artifact.Base = "%SRCROOT%"
		place.Physical.Region = sarifRegion{max(m.at.StartLine, 1), m.at.StartColumn, m.at.EndLine, m.at.EndColumn}
		result.RuleID = redact.Printable(m.rule)
		result.Locations = []sarifLocation{place}
	}
	return result
}

// sarifText keeps a message plain. Even in plain text SARIF reads {0} as a placeholder, and [text](target) as a link.
// A space ends a link whatever stands before it, where a backslash could itself be escaped.
func sarifText(message string) sarifMessage {
	return sarifMessage{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(redact.Printable(message))}
}
