package cli

import (
	"io"
	"os"

	"golang.org/x/term"

	"shadowlens/internal/config"
	"shadowlens/internal/frontend/cli/format"
)

// newPage returns a page that suits the stream that it will be printed on.
func (a *app) newPage(stream io.Writer) *format.Page {
	return &format.Page{Colour: a.colours(stream)}
}

func (a *app) colours(stream io.Writer) bool {
	return a.takesEscapes(stream) && config.Lookup(a.Environ, "NO_COLOR") == ""
}

func (a *app) takesEscapes(stream io.Writer) bool {
	return isTerminal(stream) && config.Lookup(a.Environ, "TERM") != "dumb"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
