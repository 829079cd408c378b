package patch

import (
	"fmt"
	"maps"
	"slices"
)

// repairs collects what was put right. A fault that recurs in a file is one entry, so the list stays short.
type repairs struct {
	order []repair
	hunks map[repair][]int
}

type repair struct{ file, fault string }

// add notes a fault. The file is "" and the hunk is 0 if it belongs to none.
func (r *repairs) add(file string, hunk int, fault string) {
	key := repair{file, fault}
	if r.hunks == nil {
		r.hunks = map[repair][]int{}
	}
	hunks := r.hunks[key]
	if len(hunks) == 0 {
		r.order = append(r.order, key)
	}
	if len(hunks) == 0 || hunks[len(hunks)-1] != hunk {
		r.hunks[key] = append(hunks, hunk)
	}
}

// without returns the repairs that concern none of the files.
func (r *repairs) without(files map[string]bool) repairs {
	kept := repairs{hunks: maps.Clone(r.hunks)}
	kept.order = slices.DeleteFunc(slices.Clone(r.order), func(key repair) bool { return files[key.file] })
	return kept
}

func (r *repairs) addAll(other repairs) {
	for _, key := range other.order {
		for _, hunk := range other.hunks[key] {
			r.add(key.file, hunk, key.fault)
		}
	}
}

func (r *repairs) list() []string {
	var list []string
	for _, key := range r.order {
		hunks := r.hunks[key]
		entry := (&Error{File: key.file, Hunk: hunks[0], Reason: key.fault}).Error()
		if len(hunks) > 1 {
			entry += fmt.Sprintf(" (%d hunks in all)", len(hunks))
		}
		list = append(list, entry)
	}
	return list
}

// refuseIf turns the first repair into an error for a strict parse.
func (r *repairs) refuseIf(strict bool) error {
	if !strict || len(r.order) == 0 {
		return nil
	}
	first := r.order[0]
	return strictError(first.file, r.hunks[first][0], "this repair ("+first.fault+")")
}

func strictError(file string, hunk int, what string) error {
	return &Error{File: file, Hunk: hunk, Reason: "strict_patches does not allow " + what + "; send a plain, exact unified diff"}
}
