package hook

import (
	"slices"

	"shadowlens/internal/api"
	"shadowlens/internal/finding"
)

// saysUnused reports whether a rule, of any checker, only says that nothing uses a name.
func saysUnused(code string) bool {
	switch code {
	case "F401", "F841", "F842", "B007", "RUF059", "ARG001", "ARG002", "ARG003", "ARG004", "ARG005",
		"PYI018", "PYI046", "PYI047", "PYI049",
		"reportUnusedImport", "reportUnusedVariable", "reportUnusedParameter", "reportUnusedFunction", "reportUnusedClass",
		"unused-import", "unused-variable", "unused-parameter":
		return true
	}
	return false
}

// dropUnused leaves to the turn's end what the next edit usually settles. A fix that would take such a name out goes too.
func dropUnused(effect *api.Effect) {
	isUnused := func(f finding.Finding) bool { return saysUnused(f.Code) }
	effect.Introduced = slices.DeleteFunc(effect.Introduced, isUnused)
	effect.Late = slices.DeleteFunc(effect.Late, isUnused)
	effect.SafeFixes = slices.DeleteFunc(effect.SafeFixes, func(fix api.SafeFix) bool { return slices.ContainsFunc(fix.Codes, saysUnused) })
}
