package reply

import (
	"math"
	"strings"

	"shadowlens/internal/base/text"
)

// Sizes of JSON text, in bytes.
const (
	phraseBytes    = 160
	sentenceBytes  = 300
	paragraphBytes = 600
	pathBytes      = 1000
	unlimited      = math.MaxInt / 2
)

// budget counts the bytes of JSON text that a report may still grow by.
type budget struct {
	room int
	// refused is set once something has been left out or shortened for want of room.
	refused bool
}

func (b *budget) spend(cost int) bool {
	if cost > b.room {
		b.refused = true
		return false
	}
	b.room -= cost
	return true
}

// text returns as much of s as there is room for.
func (b *budget) text(s string) string {
	clipped := text.ClipJSON(s, b.room)
	b.refused = b.refused || clipped != s
	b.room -= text.JSONSize(clipped)
	return clipped
}

// share lets fill spend at most a part of the room, so that one huge input cannot crowd out all else.
// An unlimited budget has no need to ration.
func (b *budget) share(most int, fill func()) {
	withheld := 0
	if b.room <= MaxBytes {
		withheld = max(b.room-most, 0)
	}
	b.room -= withheld
	fill()
	b.room += withheld
}

// offer appends to a list each of the items that fits whole.
func offer[T any](b *budget, list *[]T, items ...T) {
	for _, item := range items {
		if b.spend(itemSize(item)) {
			*list = append(*list, item)
		}
	}
}

// offerFirst appends the first items that fit in a share of the room, and returns the rest.
func offerFirst[T any](b *budget, share int, list *[]T, items []T) []T {
	b.share(share, func() {
		for len(items) > 0 && itemSize(items[0]) <= b.room {
			offer(b, list, items[0])
			items = items[1:]
		}
	})
	return items
}

// offerTexts appends texts to a list, and shortens those that are too long for their part of the room.
func (b *budget) offerTexts(list *[]string, texts []string) {
	for i, text := range texts {
		b.share(max(b.room/(len(texts)-i), phraseBytes), func() {
			if b.room < min(itemSize(text), phraseBytes) {
				b.refused = true
			} else if b.spend(itemSize("")) {
				*list = append(*list, b.text(text))
			}
		})
	}
}

// itemSize is what a list grows by with one more item, comma included.
func itemSize(item any) int { return len(text.CompactJSON(item)) + len(",") }

func firstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
