package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"shadowlens/internal/base/redact"
	"shadowlens/internal/config"
)

// style is the parameter of a terminal's "select graphic rendition" sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	blue   style = "1;34"
)

// span is text in one style.
type span struct {
	style style
	text  string
}

func (s style) of(text string) span { return span{s, text} }

// page collects output for a person. Text enters only as spans, which it makes printable,
// so the only escapes that reach a terminal are its own, whatever a patch, a file name or a tool holds.
type page struct {
	colour bool
	text   strings.Builder
}

// line adds exactly one line.
func (p *page) line(spans ...span) {
	for _, s := range spans {
		text := printable(s.text)
		if p.colour && s.style != plain && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
		}
		p.text.WriteString(text)
	}
	p.text.WriteByte('\n')
}

// item adds text of any number of lines after a lead, and keeps the later lines under the first.
func (p *page) item(lead span, body span) {
	for line := range strings.Lines(body.text) {
		p.line(lead, body.style.of(strings.TrimRight(line, "\r\n")))
		lead = plain.of(strings.Repeat(" ", displayWidth(lead.text)))
	}
}

// gap ends a paragraph, if one is open.
func (p *page) gap() {
	if text := p.text.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.line()
	}
}

func (p *page) print(w io.Writer) error {
	if _, err := io.WriteString(w, p.text.String()); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// printable returns text that stays on its line and commands no terminal.
func printable(text string) string {
	return redact.Printable(strings.NewReplacer("\n", `\n`, "\t", "    ").Replace(text))
}

// newPage returns a page that suits the stream that it will be printed on.
func (a *app) newPage(stream io.Writer) *page {
	return &page{colour: a.colours(stream)}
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
