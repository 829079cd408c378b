package lsp

import (
	"fmt"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/config"
	"shadowlens/internal/finding"
	"shadowlens/internal/frontend/lsp/overlay"
	report "shadowlens/internal/frontend/summary"
)

type counts struct {
	Errors       int `json:"errors"`
	Warnings     int `json:"warnings"`
	Infos        int `json:"infos"`
	Fixed        int `json:"fixed"`
	Suppressions int `json:"suppressions"`
	FilesChecked int `json:"filesChecked"`
}

func count(p *overlay.Proposal) counts {
	c := counts{Fixed: len(p.Fixed), Suppressions: len(p.Suppressions), FilesChecked: p.FilesChecked}
	for _, f := range p.Introduced {
		switch f.Severity {
		case finding.Error:
			c.Errors++
		case finding.Warning:
			c.Warnings++
		default:
			c.Infos++
		}
	}
	return c
}

// verdict sums a proposal up in one line. It is not escaped.
func verdict(p *overlay.Proposal) string {
	sign := "✓"
	switch {
	case p.Decision != api.ApplyPatch:
		sign = "✗"
	case p.NothingChecked:
		sign = "?"
	case len(p.Suppressions) > 0:
		sign = "⚠" // the patch may pass only because of them
	}
	return fmt.Sprintf("%s Patch by %s: %s", sign, authorName(p.Author), findingsPhrase(p))
}

func findingsPhrase(p *overlay.Proposal) string {
	var parts []string
	add := func(n int, format string) {
		if n == 1 {
			parts = append(parts, fmt.Sprintf(format, n, ""))
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf(format, n, "s"))
		}
	}
	c := count(p)
	add(c.Errors, "%d new error%s")
	add(c.Warnings, "%d new warning%s")
	if p.NothingChecked {
		parts = append(parts, "nothing was checked")
	} else if len(parts) == 0 {
		parts = append(parts, "no new problems")
	}
	add(c.Infos, "%d note%s")
	add(c.Fixed, "%d finding%s fixed")
	add(c.Suppressions, "%d suppression%s added")
	if p.NothingChecked {
		return strings.Join(parts, ", ")
	}
	if p.Mode == config.Quick {
		parts = append(parts, "only the changed files were checked")
	}
	if len(p.NotChecked) > 0 {
		parts = append(parts, "not checked: "+oneLine(report.GapNames(p.NotChecked), maxMessageRunes))
	}
	return strings.Join(parts, ", ")
}
