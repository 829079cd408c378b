package pyright

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"go.lsp.dev/protocol"

	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/jsonrpc"
	"shadowlens/internal/base/proc"
	"shadowlens/internal/check/lspdriver"
)

// server is a running pyright-langserver. It checks a file only when asked.
// Its Sync makes it drop all types, and with them the errors that it has collected in that file while it checked others.
type server struct {
	*lspdriver.Client
	root    fspath.Abs
	timeout time.Duration

	// found receives the number of source files at the end of each search for them.
	found     chan int
	searching bool
	files     int
}

// pythonSettings is the "python" section of an editor's settings.
type pythonSettings struct {
	PythonPath string `json:"pythonPath"`
	Analysis   struct {
		DiagnosticMode  string `json:"diagnosticMode"`
		AutoSearchPaths bool   `json:"autoSearchPaths"`
	} `json:"analysis"`
}

var foundFiles = regexp.MustCompile(`^(?:Found (\d+) source files?|No source files found\.)$`)

// startServer launches a language server, without waiting for it. timeout bounds each later wait.
func startServer(command proc.Command, target target, timeout time.Duration, log zerolog.Logger) (*server, error) {
	// Checking makes much short-lived garbage, which a larger young generation collects at less cost.
	command.Env = append(command.Env, "NODE_OPTIONS=--max-semi-space-size=32")
	// These values make the server act as the command line does.
	settings := pythonSettings{PythonPath: target.interpreter.OS()}
	settings.Analysis.DiagnosticMode = "workspace"
	settings.Analysis.AutoSearchPaths = true

	s := &server{root: target.root, timeout: timeout, found: make(chan int, 1), searching: true}
	var err error
	s.Client, err = lspdriver.Start(lspdriver.Options{
		Command: target.apply(command, "--stdio"), Root: target.root, LanguageID: "python", Timeout: timeout, Log: log,
		Settings: func(section string) any {
			if section == "python" {
				return settings
			}
			return nil
		},
		OnLog: func(message string) {
			log.Debug().Msg("pyright: " + message)
			s.noteSearchEnd(message)
		},
	})
	return s, err
}

func (s *server) noteSearchEnd(message string) {
	if match := foundFiles.FindStringSubmatch(message); match != nil {
		count, _ := strconv.Atoi(match[1]) // "No source files" gives 0.
		select {
		case s.found <- count:
		default:
		}
	}
}

// await waits until the server has found the project's source files, and returns their number. No file can be checked before.
func (s *server) await(ctx context.Context) (int, error) {
	if !s.searching {
		return s.files, nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	select {
	case s.files = <-s.found:
		s.searching = false
		return s.files, nil
	case <-s.Done():
		return 0, s.Failure("starting", jsonrpc.ErrClosed)
	case <-ctx.Done():
		return 0, s.Failure("searching for source files", context.Cause(ctx))
	}
}

// reload makes the server search for source files again and forget all that it has worked out.
// That is the only way to make it see a file come or go. The previous search must have been awaited.
func (s *server) reload() error {
	select {
	case <-s.found: // This one is the answer to an earlier search.
	default:
	}
	s.searching = true
	return s.Notify(protocol.MethodWorkspaceDidChangeConfiguration, &protocol.DidChangeConfigurationParams{Settings: []byte("null")})
}

// stdlib returns the directory of the stubs that the server uses for the standard library.
// Asking where int is defined finds it, however pyright was installed and configured.
func (s *server) stdlib(ctx context.Context) (fspath.Abs, error) {
	probe := s.root.Child("shadowlens-probe.py") // No import can name it.
	if err := s.Sync(probe, "int"); err != nil {
		return "", err
	}
	files, err := s.Definitions(ctx, probe)
	if err := errors.Join(err, s.CloseFile(probe)); err != nil {
		return "", s.Failure("looking for its stubs", err)
	}
	for _, file := range files {
		if file.Base() == "builtins.pyi" {
			return file.Dir(), nil
		}
	}
	return "", errors.New("pyright-langserver does not say where its stubs are")
}
