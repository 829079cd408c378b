package config

import "fmt"

// Mode says how far a validation looks.
type Mode string

// The modes.
const (
	// Quick checks the changed files.
	Quick Mode = "quick"
	// Standard checks every file that the patch can reach.
	Standard Mode = "standard"
	// Strict checks every file.
	Strict Mode = "strict"
)

// ParseMode returns the mode with the given name.
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(name); mode {
	case Quick, Standard, Strict:
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a mode: use %s, %s or %s", name, Quick, Standard, Strict)
}

// SafetyMode says what a validation does about the fixes that a checker offers.
type SafetyMode string

// The safety modes. ApplySafeFixes is known only so that it can be refused by name.
const (
	ReadOnly         SafetyMode = "read_only"
	PreviewSafeFixes SafetyMode = "preview_safe_fixes"
	ApplySafeFixes   SafetyMode = "apply_safe_fixes"
)

// ParseSafetyMode returns the safety mode with the given name.
func ParseSafetyMode(name string) (SafetyMode, error) {
	switch mode := SafetyMode(name); mode {
	case ReadOnly, PreviewSafeFixes, ApplySafeFixes:
		return mode, nil
	}
	return "", fmt.Errorf("%q is not a safety mode: use %s or %s", name, ReadOnly, PreviewSafeFixes)
}

func parseDefaultSafetyMode(name string) (SafetyMode, error) {
	if SafetyMode(name) == ApplySafeFixes {
		return "", fmt.Errorf("%s is refused, since validation never writes in the workspace: use %s", name, PreviewSafeFixes)
	}
	return ParseSafetyMode(name)
}
