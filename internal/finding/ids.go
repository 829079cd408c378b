package finding

import (
	"crypto/sha256"
	"fmt"
)

// IDs hands out short ids that depend on content and on how often that content came before. It never repeats one.
// The zero value is ready.
type IDs struct {
	repeats map[string]int
	taken   map[string]bool
}

// Next returns an id that starts with the prefix.
func (s *IDs) Next(prefix string, content ...string) string {
	if s.repeats == nil {
		*s = IDs{repeats: map[string]int{}, taken: map[string]bool{}}
	}
	key := fmt.Sprintf("%q", content)
	for {
		s.repeats[key]++
		sum := sha256.Sum256(fmt.Append(nil, key, s.repeats[key]))
		if id := fmt.Sprintf("%s-%x", prefix, sum[:4]); !s.taken[id] {
			s.taken[id] = true
			return id
		}
	}
}
