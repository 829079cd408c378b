package suite

import (
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/config"
)

// Project is a directory whose tests are sought.
type Project struct {
	Dir    fspath.Abs
	Config config.Config
	// Environ is the caller's environment.
	Environ []string
	// Patch holds the files that a patch changes, relative to Dir.
	Patch Overlay
}

// Setup says how a project's tests run when nobody has configured that.
type Setup struct {
	// Profile is the name of the default profile in whose place the Commands run.
	Profile string
	// Marker is a file that shows the project's language, relative to its directory. Without one, only Profile and Environ are set.
	Marker string
	// Commands is empty for a project without tests.
	Commands []string
	// Environ is the caller's environment, with the project's own activated.
	Environ []string
	// Obstacle says why the Commands cannot pass, and what to do about it.
	Obstacle error
	// Notes are sentences for the report.
	Notes []string
}
