package outline

// markRecursion gives the Recursive trait to each function whose inferred result leads into a cycle of such functions.
// Names are matched without being resolved. A function that only calls itself is inferred alike from anywhere.
func (o *Outline) markRecursion() {
	inferred := map[string]bool{}
	for i := range o.Parts {
		if p := &o.Parts[i]; p.Is(InfersResult) {
			inferred[p.Defines[0]] = true
		}
	}
	callers := map[string][]string{}
	// unsettled counts, for each function, its mentions of those that may still lead into a cycle.
	unsettled := map[string]int{}
	for _, m := range o.Mentions {
		p := &o.Parts[m.Part]
		if p.Is(InfersResult) && inferred[m.Name] && m.Name != p.Defines[0] {
			callers[m.Name] = append(callers[m.Name], p.Defines[0])
			unsettled[p.Defines[0]]++
		}
	}
	var settled []string
	for name := range inferred {
		if unsettled[name] == 0 {
			settled = append(settled, name)
		}
	}
	for next := 0; next < len(settled); next++ {
		for _, caller := range callers[settled[next]] {
			unsettled[caller]--
			if unsettled[caller] == 0 {
				settled = append(settled, caller)
			}
		}
	}
	for i := range o.Parts {
		if p := &o.Parts[i]; p.Is(InfersResult) && unsettled[p.Defines[0]] > 0 {
			p.Traits |= Recursive
		}
	}
}
