// Package format prints for a person, and for CI. It renders the typed result, and knows no command or flag.
package format

import (
	"fmt"
	"io"
	"strings"

	"shadowlens/internal/base/redact"
)

// Style is the parameter of a terminal's "select graphic rendition" sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Blue   Style = "1;34"
)

// Span is text in one style.
type Span struct {
	style Style
	text  string
}

// Of returns text in this style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Page collects output for a person. Text enters only as spans, which it makes printable,
// so the only escapes that reach a terminal are its own, whatever a patch, a file name or a tool holds.
type Page struct {
	Colour bool
	text   strings.Builder
}

// Line adds exactly one line.
func (p *Page) Line(spans ...Span) {
	var line strings.Builder
	for _, s := range spans {
		text := OneLine(s.text)
		if p.Colour && s.style != Plain && text != "" {
			text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
		}
		line.WriteString(text)
	}
	p.text.WriteString(Inert(line.String()) + "\n")
}

// Item adds text of any number of lines after a lead, and keeps the later lines under the first.
func (p *Page) Item(lead Span, body Span) {
	for line := range strings.Lines(body.text) {
		p.Line(lead, body.style.Of(strings.TrimRight(line, "\r\n")))
		lead = Plain.Of(strings.Repeat(" ", displayWidth(lead.text)))
	}
}

// Gap ends a paragraph, if one is open.
func (p *Page) Gap() {
	if text := p.text.String(); text != "" && !strings.HasSuffix(text, "\n\n") {
		p.Line()
	}
}

// Print writes the page.
func (p *Page) Print(w io.Writer) error {
	if _, err := io.WriteString(w, p.text.String()); err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// OneLine returns text that stays on its line and commands no terminal.
func OneLine(text string) string {
	return redact.Printable(strings.NewReplacer("\n", `\n`, "\t", "    ").Replace(text))
}
