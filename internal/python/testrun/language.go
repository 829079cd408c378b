// Package testrun runs a Python project's tests through pytest, unittest or Django's runner, and reads their own events.
package testrun

import (
	"shadowlens/internal/python/env"
)

// Language is the suite.Language of Python.
type Language struct {
	environments *env.Finder
}

// New returns a Language that finds environments as the checkers do.
func New(environments *env.Finder) *Language { return &Language{environments: environments} }
