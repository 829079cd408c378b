package layered

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAMapEqualsAPlainOneAfterAnyChangesAndIndexesLittle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := map[string]*int{}
	for i := range 1000 {
		want[strconv.Itoa(i)] = new(i)
	}
	indexed := 0
	m := New(want, func(values map[string]*int) map[string]*int {
		indexed += len(values)
		return values
	})
	const rounds = 500
	for i := range rounds {
		key, value := strconv.Itoa(random.IntN(1200)), new(i)
		want[key] = value
		if i%3 == 0 {
			value = nil
			delete(want, key)
		}
		parent, before := m, m.Get(key)
		m = m.With(map[string]*int{key: value})
		found := map[string]*int{}
		for index := range m.Indexes() {
			for key, value := range index {
				if m.Get(key) == value {
					found[key] = value
				}
			}
		}
		if !maps.Equal(maps.Collect(m.All()), want) || !maps.Equal(found, want) || parent.Get(key) != before {
			t.Fatalf("the maps are wrong after change %d", i)
		}
	}
	if indexed > 40*rounds {
		t.Errorf("%d changes indexed %d values", rounds, indexed)
	}
}
