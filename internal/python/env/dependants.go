package env

import (
	"slices"

	"shadowlens/internal/base/lists"
)

// dependants maps each top-level module that an installed package needs, directly or not, to those packages' own modules.
func dependants(installed map[string]distribution) map[string][]string {
	users := map[string][]string{}
	for _, user := range installed {
		needed := map[string]bool{}
		for queue := slices.Clone(user.requires); len(queue) > 0; queue = queue[1:] {
			if !needed[queue[0]] {
				needed[queue[0]] = true
				queue = append(queue, installed[queue[0]].requires...)
			}
		}
		// Its own testing helpers may import these. Following them further would tie nearly every package to every other.
		for _, name := range user.developsWith {
			needed[name] = true
		}
		for name := range needed {
			for _, module := range slices.Concat(installed[name].modules, []string{name}) {
				users[module] = append(users[module], user.modules...)
			}
		}
	}
	for module, list := range users {
		users[module] = lists.Union(list)
	}
	return users
}
