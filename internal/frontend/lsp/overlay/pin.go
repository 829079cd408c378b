package overlay

// Unpatched wraps one version of a file that no patch touches, so that its lines can be followed.
func Unpatched(path string, content *Text) *File {
	return &File{Status: Untouched, Path: path, RealPath: path, Original: content, Patched: content}
}

// Pin places a whole line of the patched text, counted from 0, as a finding on it would be placed.
// It returns false if the text has no such line.
func (f *File) Pin(line int) (Finding, bool) {
	if line < 0 || line >= len(f.Patched.lines) {
		return Finding{}, false
	}
	original, _ := f.lines.Backward(line)
	return Finding{
		Patched: f.Patched.wholeLine(line), original: f.Original.wholeLine(f.Original.clamp(original)), anchored: f.Status != Created,
	}, true
}
