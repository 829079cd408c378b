package patch

import (
	"slices"
	"strings"
	"unicode/utf8"

	"shadowlens/internal/base/text"
)

// edit applies hunks to a file's bytes. Git's hunks hold those very bytes, but a model's hold the text that it was shown: in
// UTF-8 and without a BOM. Either way the file keeps its encoding.
func edit(path string, raw []byte, hunks []*hunk) ([]byte, repairs, error) {
	return recode(path, raw, slices.ContainsFunc(hunks, holdsBytes), func(content string, r *repairs) (string, error) {
		return splice(path, content, hunks, r)
	})
}

// recode rewrites a file's text, or with asBytes its very bytes, and keeps its encoding. It may call rewrite twice.
func recode(path string, raw []byte, asBytes bool, rewrite func(content string, r *repairs) (string, error)) ([]byte, repairs, error) {
	onBytes := func() ([]byte, repairs, error) {
		var made repairs
		result, err := rewrite(string(raw), &made)
		return []byte(result), made, err
	}
	content, encoding, err := text.Decode(raw)
	if err != nil || encoding == (text.Encoding{}) || asBytes {
		return onBytes()
	}
	var made repairs
	result, misfit := rewrite(content, &made)
	if !encoding.HasBOM() {
		// The coding line may lie about a file that is in UTF-8. And a patch that changes the coding line does not convert
		// the lines that it leaves alone: if that breaks them, the checkers must see it.
		if _, declared, _ := text.Decode([]byte(result)); misfit != nil || declared != encoding {
			if rewritten, made, err := onBytes(); err == nil {
				return rewritten, made, nil
			}
		}
	} else if !strings.HasPrefix(content, text.BOM) {
		result = strings.TrimPrefix(result, text.BOM) // The file has one already.
	}
	if misfit != nil {
		return nil, made, misfit
	}
	encoded, err := encoding.Encode(result)
	if err != nil {
		return nil, made, &Error{File: path, Reason: err.Error() + "; write the character as an escape, or convert the file to UTF-8"}
	}
	return encoded, made, nil
}

// holdsBytes reports whether a hunk shows something that decoding would have removed.
func holdsBytes(h *hunk) bool {
	return slices.ContainsFunc(h.lines, func(l hunkLine) bool {
		return !utf8.ValidString(l.text) || strings.Contains(l.text, "\x00") || l.sign != added && strings.HasPrefix(l.text, text.BOM)
	})
}

// gitGives reports whether git apply turns raw into want with hunks that needed no repair. It holds only where each hunk
// matches at the first place that git looks, so that git's search plays no part.
func gitGives(want, raw []byte, hunks []*hunk) bool {
	lines := text.Lines(string(raw))
	var result []string
	next := 0
	for _, h := range hunks {
		old := h.side(added)
		s := h.stated
		end := s.oldStart + len(old)
		if len(h.lines) == 0 || s.oldStart < next || end > len(lines) || !slices.Equal(old, lines[s.oldStart:end]) {
			return false
		}
		result = append(result, lines[next:s.oldStart]...)
		// Git looks first at the new line number, and pins a hunk to the end of the file if no context closes it.
		if s.newStart != len(result) || h.lines[len(h.lines)-1].sign != kept && end != len(lines) {
			return false
		}
		// It also pins "-1" to the top, where "-1,0" means below the first line.
		if s.oldLines == 0 && s.oldStart == 1 {
			return false
		}
		result = append(result, h.side(removed)...)
		next = end
	}
	return strings.Join(append(result, lines[next:]...), "") == string(want)
}
