package lists

import "testing"

func TestTheItemThatWasUsedLongestAgoIsDropped(t *testing.T) {
	var recent Recent[string]
	has := func(wanted string) bool {
		item, found := recent.Find(func(item string) bool { return item == wanted })
		return found && item == wanted
	}
	recent.Add("a", 2)
	recent.Add("b", 2)
	if !has("a") {
		t.Fatal("an item within the limit was dropped")
	}
	recent.Add("c", 2)
	if has("b") || !has("a") || !has("c") {
		t.Errorf("the list holds %v, want c and a", recent.items)
	}
}
