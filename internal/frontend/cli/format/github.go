package format

import (
	"fmt"
	"slices"
	"strings"

	"shadowlens/internal/api"
	"shadowlens/internal/base/fspath"
	"shadowlens/internal/base/redact"
	"shadowlens/internal/finding"
)

// GitHub returns a result as workflow commands of GitHub Actions. Only the last line, the verdict, is not one.
// root is the workspace's path from the repository's top, or "".
func GitHub(r *api.Result, root fspath.Rel) []byte {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	levels := map[finding.Severity]string{finding.Error: "error", finding.Warning: "warning", finding.Info: "notice"}

	// GitHub shows only the first few annotations of a level, so those on the run come first.
	located, general := annotate(r, root)
	var out []byte
	for _, m := range slices.Concat(general, located) {
		properties := "title=" + property.Replace(redact.Printable("shadowlens "+m.rule))
		message := m.message
		if m.file != "" {
			properties += fmt.Sprintf(",file=%s,line=%d,endLine=%d", property.Replace(redact.Printable(m.file)), m.at.StartLine, m.at.EndLine)
			message = fmt.Sprintf("%s:%d: %s", m.file, m.at.StartLine, message) // the log shows no properties
		}
		if m.at.StartColumn > 0 && m.at.StartLine == m.at.EndLine { // GitHub takes no columns across lines
			properties += fmt.Sprintf(",col=%d,endColumn=%d", m.at.StartColumn, m.at.EndColumn)
		}
		out = fmt.Appendf(out, "::%s %s::%s\n", levels[m.severity], properties, data.Replace(redact.Printable(message)))
	}
	var p Page
	p.verdict(r, "")
	return append(out, p.text.String()...)
}
