// Package app is the wiring: the one place that knows both the engine and the checkers.
package app

import (
	"shadowlens/internal/api"
	"shadowlens/internal/engine"
)

// Core returns the engine's core with every checker.
func Core() api.Core { return engine.NewCore() }
