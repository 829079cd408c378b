// Shadowlens tells a coding agent what its patch would break in a Python project, before the patch touches the disk.
package main

import (
	"cmp"
	"context"
	"os"

	"shadowlens/internal/app"
	"shadowlens/internal/frontend/cli"
)

// version, if the linker sets it, replaces the one that the source gives.
var version string

func main() {
	parts := app.New()
	os.Exit(cli.Main(context.Background(), cli.ThisProcess(parts.Core, parts.Language, cmp.Or(version, sourceVersion()))))
}
