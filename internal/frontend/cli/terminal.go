package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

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

// canAsk reports whether a person can see a question and answer it. Input from a pipe is no person's answer.
func (a *app) canAsk() bool { return isTerminal(a.Stdin) && isTerminal(a.Stderr) }

// confirm asks a question, and takes anything but a yes for a no.
func (a *app) confirm(question string) (agreed bool, err error) {
	if _, err := io.WriteString(a.Stderr, question+" [y/N] "); err != nil {
		return false, err
	}
	answer, err := bufio.NewReader(a.Stdin).ReadString('\n')
	if errors.Is(err, io.EOF) {
		_, err = io.WriteString(a.Stderr, "\n")
		return false, err
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}
