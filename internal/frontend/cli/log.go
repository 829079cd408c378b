package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// logLevel is the value of --log-level.
type logLevel zerolog.Level

func logLevelNames() []string { return []string{"trace", "debug", "info", "warn", "error", "off"} }

func (l *logLevel) Set(name string) error {
	if !slices.Contains(logLevelNames(), name) {
		return fmt.Errorf("use one of %s", strings.Join(logLevelNames(), ", "))
	}
	if name == "off" {
		name = zerolog.Disabled.String()
	}
	return (*zerolog.Level)(l).UnmarshalText([]byte(name))
}

func (l *logLevel) String() string { return zerolog.Level(*l).String() }

func (*logLevel) Type() string { return "level" }

// logger never writes to standard output, which may be carrying a protocol.
func (a *app) logger() zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: scrubbed{a, a.Stderr}, NoColor: true, TimeFormat: time.TimeOnly}
	return zerolog.New(zerolog.SyncWriter(console)).Level(zerolog.Level(a.logLevel)).With().Timestamp().Logger()
}

// scrubbed redacts what is written through it. Each write must be a whole message, or a secret could span two.
type scrubbed struct {
	app *app
	out io.Writer
}

func (s scrubbed) Write(message []byte) (int, error) {
	if _, err := io.WriteString(s.out, s.app.scrub(string(message))); err != nil {
		return 0, err
	}
	return len(message), nil
}
