package fspath

import "strings"

// ShortestEnds gives each path the fewest last elements that no other of the paths ends with.
// A path that is the end of another stays whole.
func ShortestEnds[P Abs | Rel](paths []P) map[P]string {
	ends := map[P][]string{}
	counts := map[string]int{}
	for _, p := range paths {
		if ends[p] != nil {
			continue
		}
		elements := strings.Split(string(p), "/")
		for i := len(elements) - 1; i >= 0; i-- {
			end := strings.Join(elements[i:], "/")
			ends[p] = append(ends[p], end)
			counts[end]++
		}
	}
	shortest := map[P]string{}
	for p, candidates := range ends {
		for _, end := range candidates {
			shortest[p] = end
			if counts[end] == 1 {
				break
			}
		}
	}
	return shortest
}
