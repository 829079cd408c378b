package cli

import (
	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/format"
	"shadowlens/internal/trust"
)

func diagnoseTrust(status *trust.Status) format.Diagnosis {
	const subject = "trust"
	switch {
	case status.Issue != "":
		return format.Warning.Row(subject, status.Issue)
	case status.Trusted:
		return format.Healthy.Row(subject, status.Repository+" is trusted")
	}
	return format.Neutral.Row(subject, status.Repository+" is not trusted, so checks run none of its code. "+
		"`shadowlens trust` allows its own checkers.")
}

func diagnoseConfinement(status *trust.Status) format.Diagnosis {
	const subject = "confinement"
	switch {
	case status.CanConfine:
		return format.Healthy.Row(subject, "this system can confine a project's own checkers")
	case status.Unconfined:
		return format.Warning.Row(subject, status.ConfinementIssue+
			"\nThe project's code runs with all your rights, because of "+config.UnconfinedVariable+".")
	case status.Trusted:
		return format.Warning.Row(subject, status.Obstacle().Error())
	}
	return format.Neutral.Row(subject, status.ConfinementIssue)
}
