package patch

import (
	"cmp"
	"regexp"
	"strings"
)

// header is what stands above a file's hunks, with the names as they were written.
type header struct {
	// git holds the names on the "diff --git" line, and markers those on the "---" and "+++" lines.
	git, markers      names
	isGit, hasMarkers bool
	// indexed says that an "Index:" line stands above.
	indexed bool
	// moved holds the names on the "rename" or "copy" lines, which never have prefixes.
	moved names

	creates, deletes, copies bool
	changesMode              bool
	executable               *bool
	// changesContent says that the "index" line promises hunks.
	changesContent bool
	// hadContent says that the "index" line names an old file that is not empty.
	hadContent bool
	newHash    string
	// modeFault refuses a mode other than a regular file's, and opaque says what such a file is.
	modeFault error
	opaque    string
}

// standsAlone reports whether a git header says enough to need no hunks.
func (h *header) standsAlone() bool {
	return h.creates || h.deletes || h.changesMode || h.moved != names{}
}

const gitHeaderStart = "diff --git "

func isGitHeader(line string) bool { return strings.HasPrefix(line, gitHeaderStart) }

func (p *parser) startsSection(i int) bool { return isGitHeader(p.line(i)) || p.isMarkerPair(i) }

func (p *parser) isMarkerPair(i int) bool {
	return strings.HasPrefix(p.line(i), "--- ") && strings.HasPrefix(p.line(i+1), "+++ ")
}

// looksLikeMarkers reports whether line i is more likely the markers of the next file than a removed "-- x" above
// an added "++ y": a hunk follows, or the names look like one file's.
func (p *parser) looksLikeMarkers(i int) bool {
	if !p.isMarkerPair(i) {
		return false
	}
	n := p.markersAt(i)
	return strings.HasPrefix(p.line(p.skipBlank(i+2)), "@@") || n.old == n.new || n.old == devNull || n.new == devNull || n.prefixed()
}

func (p *parser) markersAt(i int) names {
	return names{readMarker(p.line(i)).name, readMarker(p.line(i + 1)).name}
}

func (p *parser) readHeader() (*header, error) {
	h := &header{indexed: p.at >= 2 && strings.HasPrefix(p.line(p.at-2), indexStart)}
	if rest, ok := strings.CutPrefix(p.line(p.at), gitHeaderStart); ok {
		h.isGit = true
		h.git = splitGitNames(rest)
		if err := p.readExtendedHeader(h); err != nil {
			return nil, err
		}
		if strings.HasSuffix(rest, " ") && !strings.HasSuffix(h.name(), " ") {
			p.draft.gitDisagrees = true
		}
		at := p.skipBlank(p.at)
		if !p.isMarkerPair(at) {
			return h, nil
		}
		ours := p.markersAt(at).agreeWith(cmp.Or(h.moved, h.git))
		if at > p.at || !ours {
			p.draft.gitDisagrees = true
		}
		if !ours && h.standsAlone() {
			return h, nil
		}
		if !ours {
			return nil, p.errorHere(h.name(), "the names here differ from those on the `diff --git` line; make them agree")
		}
		p.at = at
	}
	before, after := readMarker(p.line(p.at)), readMarker(p.line(p.at+1))
	// A file that exists may be dated at the epoch too, as in a Nix store.
	first := parseHunkHeader(p.line(p.at + 2))
	before.absent = before.absent || before.atEpoch && first.oldLines == 0 && first.oldStart == 0
	after.absent = after.absent || after.atEpoch && first.newLines == 0 && first.newStart == 0
	h.hasMarkers = true
	h.markers = names{before.name, after.name}
	if before.gitMisreads || after.gitMisreads {
		p.draft.gitDisagrees = true
	}
	if h.isGit && (h.creates != before.absent || h.deletes != after.absent) {
		p.draft.repairs.add(h.name(), 0, "the header marks a creation or deletion only in part, and was completed")
	}
	h.creates = h.creates || before.absent
	h.deletes = h.deletes || after.absent
	p.at += 2
	return h, nil
}

// name is good enough for a message before the prefixes have been worked out.
func (h *header) name() string { return cmp.Or(h.moved.new, strings.TrimPrefix(h.git.new, "b/")) }

var (
	extendedHeader = regexp.MustCompile(
		`^(old mode|new mode|new file mode|deleted file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)$`)
	// gitKeys matches the keys of an extended header, each followed by a comma, in the orders that git writes.
	gitKeys = regexp.MustCompile(
		`^((new|deleted) file mode,|(old mode,new mode,)?(\w+ index,)?(rename from,rename to,|copy from,copy to,)?)(index,)?$`)
	indexValue = regexp.MustCompile(`^([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d{6}))?$`)
)

// readExtendedHeader reads from the "diff --git" line to the last line that belongs to it.
func (p *parser) readExtendedHeader(h *header) error {
	var keys strings.Builder
	var oldMode string
	for p.at++; ; p.at++ {
		match := extendedHeader.FindStringSubmatch(p.line(p.at))
		if match == nil {
			if !gitKeys.MatchString(keys.String()) {
				p.draft.gitDisagrees = true
			}
			return nil
		}
		key := match[1]
		value := match[2]
		mode := ""
		keys.WriteString(key + ",")
		switch key {
		case "rename from", "copy from":
			h.moved.old = unquote(value)
			h.copies = key == "copy from"
		case "rename to", "copy to":
			h.moved.new = unquote(value)
		case "index":
			if index := indexValue.FindStringSubmatch(value); index != nil {
				h.changesContent = index[1] != index[2] && !isEmptyBlob(index[2])
				mode = index[3]
				h.hadContent = !isEmptyBlob(index[1])
				h.newHash = index[2]
			} else {
				p.draft.gitDisagrees = true
			}
		case "old mode", "new mode", "new file mode", "deleted file mode":
			mode = strings.TrimSpace(value)
			if mode != value || mode == oldMode {
				p.draft.gitDisagrees = true
			}
			oldMode = mode
			if mode == "" {
				return p.errorHere(h.name(), "the mode is missing; use 100644 or 100755")
			}
			h.creates = h.creates || key == "new file mode"
			h.deletes = h.deletes || key == "deleted file mode"
			h.changesMode = h.changesMode || key == "new mode"
			if strings.HasPrefix(key, "new") {
				h.executable = new(mode == gitMode(true))
			} else if key == "deleted file mode" && mode == gitMode(true) {
				h.executable = new(false) // so that undoing the deletion brings the bit back
			}
		}
		if reason := unsupportedMode(mode); reason != "" && h.modeFault == nil {
			h.modeFault = p.errorHere(h.name(), reason)
			h.opaque = map[string]string{symlinkMode: Symlink, submoduleMode: Submodule}[mode]
		}
	}
}

// isEmptyBlob reports whether an abbreviated hash is git's for an empty file, by SHA-1 or SHA-256, or for no file.
func isEmptyBlob(hash string) bool {
	const (
		sha1   = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
		sha256 = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
	)
	abbreviates := func(full string) bool { return strings.HasPrefix(full, hash) }
	return strings.Trim(hash, "0") == "" || abbreviates(sha1) || abbreviates(sha256)
}

const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

func unsupportedMode(mode string) string {
	switch mode {
	case "", gitMode(false), gitMode(true):
		return ""
	case symlinkMode:
		return "symlinks are not supported; " + leaveItOut
	case submoduleMode:
		return "submodules are not supported; " + leaveItOut
	}
	return "this mode is not supported; use 100644 or 100755"
}

// splitGitNames splits the rest of a "diff --git" line, where names may hold unquoted spaces. It returns no names if it cannot.
func splitGitNames(s string) names {
	if first, rest, ok := cutQuoted(s); ok {
		return names{first, unquote(strings.TrimPrefix(rest, " "))}
	}
	if half := len(s) / 2; len(s)%2 == 1 && s[half] == ' ' && belowTop(s[:half]) == belowTop(s[half+1:]) {
		return names{s[:half], s[half+1:]}
	}
	s = strings.TrimSpace(s)
	for _, separator := range []string{` "`, " b/", " "} {
		if i := strings.Index(s, separator); strings.Count(s, separator) == 1 {
			return names{s[:i], unquote(s[i+1:])}
		}
	}
	return names{}
}
