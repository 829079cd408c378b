package patch

import (
	"index/suffixarray"
	"slices"
	"strconv"
)

// lineIndex finds every place where a run of lines occurs in a file. A search costs about as much as the run and its
// occurrences, however repetitive the file is, so a patch with many misnumbered hunks stays near linear.
type lineIndex struct {
	lines []string
	// key gives the part of a line that must match.
	key func(line string) string

	// The rest is built by the first search. The array holds the file with each line as a short symbol between commas.
	array   *suffixarray.Index
	symbols map[string]string
	offsets []int
	found   map[string][]int
}

func (x *lineIndex) matchesAt(run []string, at int) bool {
	return at+len(run) <= len(x.lines) &&
		slices.EqualFunc(run, x.lines[at:at+len(run)], func(a, b string) bool { return x.key(a) == x.key(b) })
}

// find returns, in order, the lines at which a run of one line or more starts.
func (x *lineIndex) find(run []string) []int {
	if x.array == nil {
		x.build()
	}
	pattern := []byte{','}
	for _, line := range run {
		symbol, ok := x.symbols[x.key(line)]
		if !ok {
			return nil
		}
		pattern = append(pattern, symbol...)
	}
	starts, ok := x.found[string(pattern)]
	if !ok {
		for _, offset := range x.array.Lookup(pattern, -1) {
			line, _ := slices.BinarySearch(x.offsets, offset)
			starts = append(starts, line)
		}
		slices.Sort(starts)
		x.found[string(pattern)] = starts
	}
	return starts
}

func (x *lineIndex) build() {
	x.symbols = map[string]string{}
	x.found = map[string][]int{}
	data := []byte{','}
	for _, line := range x.lines {
		key := x.key(line)
		if x.symbols[key] == "" {
			x.symbols[key] = strconv.FormatInt(int64(len(x.symbols)), 36) + ","
		}
		x.offsets = append(x.offsets, len(data)-1)
		data = append(data, x.symbols[key]...)
	}
	x.array = suffixarray.New(data)
}
