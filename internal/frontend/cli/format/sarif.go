package format

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/summary"
)

type sarifLog struct {
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	ColumnKind  string            `json:"columnKind"`
	Invocations []sarifInvocation `json:"invocations"`
	// Results is absent if the check did not finish, since an empty list means a clean run.
	Results []sarifResult `json:"results,omitzero"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID string `json:"id"`
}

type sarifInvocation struct {
	ExecutionSuccessful bool          `json:"executionSuccessful"`
	Notifications       []sarifResult `json:"toolExecutionNotifications"`
}

// sarifResult is also a notification, which has only a level and a message.
type sarifResult struct {
	RuleID  string `json:"ruleId,omitempty"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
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
	answered := r.Unanswered() == nil
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	driver := sarifDriver{Name: "shadowlens", Version: version, Rules: []sarifRule{}}
	invocation := sarifInvocation{ExecutionSuccessful: answered, Notifications: []sarifResult{}}
	if answered {
		run.Results = []sarifResult{}
		title, detail := summary.Verdict(r)
		general = append(general, annotation{severity: finding.Info, message: title + ". " + detail})
	}
	for _, m := range located {
		run.Results = append(run.Results, sarifResultOf(m))
		if !slices.Contains(driver.Rules, sarifRule{m.rule}) {
			driver.Rules = append(driver.Rules, sarifRule{m.rule})
		}
	}
	for _, m := range general {
		invocation.Notifications = append(invocation.Notifications, sarifResultOf(m))
	}
	run.Tool.Driver = driver
	run.Invocations = []sarifInvocation{invocation}
	log, _ := json.Marshal(sarifLog{Version: "2.1.0", Runs: []sarifRun{run}}) // it holds nothing that could fail
	return append(redact.PrintableJSON(log), '\n')
}

func sarifResultOf(m annotation) sarifResult {
	result := sarifResult{Level: string(m.severity)}
	if m.severity == finding.Info {
		result.Level = "note"
	}
	result.Message.Text = sarifText(m.message)
	if m.file != "" {
		var place sarifLocation
		place.Physical.Artifact.URI = (&url.URL{Path: m.file}).String()
		place.Physical.Artifact.Base = "%SRCROOT%"
		place.Physical.Region = sarifRegion{m.at.StartLine, m.at.StartColumn, m.at.EndLine, m.at.EndColumn}
		result.RuleID = m.rule
		result.Locations = []sarifLocation{place}
	}
	return result
}

// sarifText keeps a message from holding a link, which SARIF spells [text](target) even in plain text.
func sarifText(message string) string { return strings.ReplaceAll(message, "](", `\](`) }
