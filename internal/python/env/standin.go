package env

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/osutil"
	"shadowlens/internal/base/text"
)

// standIn answers the two programs that pyright passes to an interpreter with -c.
const standIn = `#!/bin/sh
# Stands in for the project's Python, which pyright must not run.
case "$*" in
*version_info*) %s ;;
*) %s ;;
esac
`

// StandIn returns a shell script that pyright can run in place of the environment's interpreter, and that reports the given
// search paths. When the version is unknown it fails to give one, and pyright assumes its default.
func (e *Env) StandIn(searchPaths []string) []byte {
	version := "exit 1"
	if parts := versionNumber.FindStringSubmatch(e.Version); parts != nil {
		numbers := strings.Split(parts[0]+".0", ".")
		version = printCommand(fmt.Sprintf(`[%s, "final", 0]`, strings.Join(numbers[:3], ", ")))
	}
	reply := text.CompactJSON(struct {
		Path   []string `json:"path"`
		Prefix string   `json:"prefix"`
	}{append([]string{}, searchPaths...), e.Path})
	return fmt.Appendf(nil, standIn, version, printCommand(string(reply)))
}

func printCommand(line string) string { return `printf '%s\n' ` + text.ShellQuote(line) }

// WriteStandIn saves a script that StandIn made and checks that it runs, unless path holds that script already.
func WriteStandIn(ctx context.Context, path, script string) error {
	if saved, err := os.ReadFile(path); err == nil && string(saved) == script {
		return nil
	}
	file := fspath.FromOS(path)
	err := errors.Join(os.MkdirAll(file.Dir().OS(), 0o700), osutil.WriteExecutable(file, []byte(script)))
	if err == nil {
		err = checkStandIn(ctx, file)
	}
	if err != nil {
		os.Remove(path) // Otherwise the next call would take it as checked.
	}
	return err
}

// checkStandIn runs the script that StandIn made, saved at path. Pyright says nothing when it cannot, and goes on as if
// no package were installed.
func checkStandIn(ctx context.Context, path fspath.Abs) error {
	output, err := run(ctx, path, nil, "-c", "sys.path")
	if stamp, _ := osutil.Stat(path); errors.Is(err, fs.ErrPermission) && osutil.IsExecutable(stamp.Perm) {
		return fmt.Errorf("cannot run programs in %s, which must be mounted noexec; "+
			"set SHADOWLENS_RUNTIME_DIR to a directory that allows them: %w", path.Dir(), err)
	}
	if err != nil {
		return fmt.Errorf("running the stand-in interpreter %s: %w", path, err)
	}
	if !json.Valid(output) {
		return fmt.Errorf("the stand-in interpreter %s gave an answer that pyright cannot read", path)
	}
	return nil
}
