package cli

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/mcp/reply"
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

// sarif returns a report as a SARIF 2.1.0 log.
func sarif(r *reply.Report, prefix, version string) []byte {
	located, general := remarks(r, prefix)
	run := sarifRun{ColumnKind: "unicodeCodePoints"}
	driver := sarifDriver{Name: "shadowlens", Version: version, Rules: []sarifRule{}}
	invocation := sarifInvocation{ExecutionSuccessful: r.Impact != nil, Notifications: []sarifResult{}}
	if r.Impact != nil {
		run.Results = []sarifResult{}
		general = append(general, remark{severity: finding.Info, message: r.Summary.Title + ". " + r.Summary.Detail})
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
	run.Tool.Driver, run.Invocations = driver, []sarifInvocation{invocation}
	log, _ := json.Marshal(sarifLog{Version: "2.1.0", Runs: []sarifRun{run}}) // it holds nothing that could fail
	return append(log, '\n')
}

func sarifResultOf(m remark) sarifResult {
	result := sarifResult{Level: string(m.severity)}
	if m.severity == finding.Info {
		result.Level = "note"
	}
	result.Message.Text = sarifText(m.message)
	if m.file != "" {
		var place sarifLocation
		place.Physical.Artifact.URI, place.Physical.Artifact.Base = (&url.URL{Path: m.file}).String(), "%SRCROOT%"
		place.Physical.Region = sarifRegion{m.at.StartLine, m.at.StartColumn, m.at.EndLine, m.at.EndColumn}
		result.RuleID, result.Locations = m.rule, []sarifLocation{place}
	}
	return result
}

// sarifText keeps a message from holding a link, which SARIF spells [text](target) even in plain text.
func sarifText(message string) string { return strings.ReplaceAll(message, "](", `\](`) }
