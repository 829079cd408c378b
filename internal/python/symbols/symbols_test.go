package symbols

import (
	"fmt"
	"strings"
	"testing"

	"shadowlens/internal/testenv"
)

const module = `import os.path, json as j
from a import (b, c as d)
if j:
    limit: int = 1
class Cart:
    def __init__(me, size):
        me.size = size
        local = 1
    def total(self, tax: int) -> int:
        return 1
`

func TestAnEditRemovesAddsOrAltersOnlyWhatOtherCodeCanUse(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"return 1", "return 2", "{[] [] []}"},
		{"local =", "other =", "{[] [] []}"},
		{"tax: int)", "tax: int,\n)", "{[] [] []}"},
		{"int = 1", "int = 2", "{[] [] []}"},
		{"int = 1", "str = 1", "{[] [] [limit]}"},
		{"tax: int)", "rate: int)", "{[] [] [Cart.total]}"},
		{"me.size", "me.count", "{[Cart.size] [Cart.count] []}"},
		{"os.path, json as j", "json", "{[j os] [json] []}"},
		{"(b, c as d)", "*", "{[b d] [*] []}"},
	} {
		before, err := Read(module)
		testenv.Must(t, err)
		after, err := Read(strings.Replace(module, c.old, c.new, 1))
		testenv.Must(t, err)
		if got := fmt.Sprint(Compare(before, after)); got != c.want {
			t.Errorf("%q gives %s, want %s", c.new, got, c.want)
		}
	}
}
