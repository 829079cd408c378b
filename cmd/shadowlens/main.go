// Shadowlens tells a coding agent what its patch would break in a Python project, before the patch touches the disk.
package main

import (
	"context"
	"os"

	"shadowlens/internal/cli"
)

// version is set by the linker.
var version = "devel"

func main() {
	os.Exit(cli.Main(context.Background(), cli.ThisProcess(version)))
}
