package cli

import (
	"fmt"

	"shadowlens/internal/base/text"
)

// health grades one part of the set-up, from best to worst.
type health int

const (
	noted    health = iota // neither good nor bad
	sound                  // works
	doubtful               // works, but a check may miss something
	faulty                 // stops a check
)

// diagnosis is a row of the doctor's table. Unless all is well, detail ends with the remedy.
type diagnosis struct {
	health  health
	subject string
	detail  string
}

func (h health) sign() span {
	switch h {
	case sound:
		return green.of("✓")
	case doubtful:
		return yellow.of("!")
	case faulty:
		return red.of("✗")
	default:
		return plain.of(" ")
	}
}

func (p *page) diagnoses(all []diagnosis) {
	width := 0
	for _, d := range all {
		width = max(width, len(d.subject))
	}
	for _, d := range all {
		detail := plain
		if d.health == noted {
			detail = dim
		}
		sign := d.health.sign()
		p.item(sign.style.of(fmt.Sprintf("%s %-*s  ", sign.text, width, d.subject)), detail.of(d.detail))
	}

	p.gap()
	warnings := text.Counted(count(all, doubtful), "warning") + "."
	if faults := count(all, faulty); faults > 0 {
		p.line(red.of("✗ Not ready."), plain.of(" "+text.Counted(faults, "fault")+", "+warnings))
	} else {
		p.line(green.of("✓ Ready."), plain.of(" No faults, "+warnings))
	}
}

func count(all []diagnosis, h health) (n int) {
	for _, d := range all {
		if d.health == h {
			n++
		}
	}
	return n
}
