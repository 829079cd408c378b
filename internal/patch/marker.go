package patch

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// markerLine is a "---" or "+++" line.
type markerLine struct {
	name string
	// absent says that there is no such file. atEpoch says that it is dated as diff -N dates a file that is not there.
	absent, atEpoch bool
	// gitMisreads says that git might read the line differently, as by taking stray text for part of the name.
	gitMisreads bool
}

const (
	isoDate   = `\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?`
	ctimeDate = `[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d \d{4}`
	mailDate  = `(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d`
)

var (
	// timestamp and revision match what tools write after a name. The tab before it is often lost in copying.
	timestamp = regexp.MustCompile(`\s+(` + isoDate + `|` + ctimeDate + `|` + mailDate + `) ?([-+]\d\d:?\d\d|[A-Z]{1,5})?(?:\s+[\d.]+)?\s*$`)
	revision  = regexp.MustCompile(`(?:\s+\((?:\.\.\./[^)]*|revision \w+|date \d+|working copy|nonexistent)\))+\s*$`)
	// gitTimestamp matches the only kind that git tells from a name without the tab.
	gitTimestamp = regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?( [-+]\d{4})?$`)
)

func readMarker(line string) markerLine {
	written, label := cutLabel(line[len("--- "):])
	name := strings.TrimLeft(written, " ")
	if label == "" {
		name = strings.TrimRight(name, " ")
	}
	m := markerLine{name: unquote(name)}
	if date := timestamp.FindStringSubmatch(label); date != nil {
		m.atEpoch = isEpoch(date[1], date[2])
	}
	nonexistent := strings.Contains(label, "(nonexistent)")
	m.absent = m.name == devNull || nonexistent
	gitFindsName := label == "" || label[0] == '\t' || gitTimestamp.MatchString(label)
	m.gitMisreads = name != written || !gitFindsName || nonexistent || m.atEpoch
	return m
}

// cutLabel splits a name from the date or revision after it, which keeps the white space between them.
func cutLabel(s string) (name, label string) {
	if tab := strings.IndexByte(s, '\t'); tab >= 0 {
		return s[:tab], s[tab:]
	}
	label = cmp.Or(timestamp.FindString(s), revision.FindString(s))
	return strings.TrimSuffix(s, label), label
}

// isEpoch reports whether a date is the start of 1970 in UTC. Without an offset, it may be in any time zone.
func isEpoch(date, zone string) bool {
	layouts := []string{time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006/01/02 15:04:05", time.ANSIC, "2 Jan 2006 15:04:05"}
	for _, layout := range layouts {
		local, err := time.Parse(layout, date)
		if err != nil {
			continue
		}
		if midnight, err := time.Parse("2006 -0700", "1970 "+strings.ReplaceAll(zone, ":", "")); err == nil {
			_, offset := midnight.Zone()
			return local.Equal(time.Unix(int64(offset), 0))
		}
		offset := local.Sub(time.Unix(0, 0))
		return offset.Abs() <= 14*time.Hour && offset%(15*time.Minute) == 0
	}
	return false
}
