package format

import (
	"fmt"

	"shadowlens/internal/base/text"
)

// Health grades one part of the set-up, from best to worst.
type Health int

// The grades.
const (
	Neutral Health = iota // neither good nor bad
	Healthy               // works
	Warning               // works, but a check may miss something
	Fault                 // stops a check
)

// MarshalText gives the grade's name.
func (h Health) MarshalText() ([]byte, error) {
	names := [...]string{Neutral: "neutral", Healthy: "healthy", Warning: "warning", Fault: "fault"}
	return []byte(names[h]), nil
}

// Diagnosis is a row of the doctor's table. Unless all is well, Detail ends with the remedy.
type Diagnosis struct {
	Health  Health `json:"health"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Row returns a diagnosis of this grade.
func (h Health) Row(subject, detail string) Diagnosis { return Diagnosis{h, subject, detail} }

func (h Health) sign() Span {
	switch h {
	case Healthy:
		return Green.Of("✓")
	case Warning:
		return Yellow.Of("!")
	case Fault:
		return Red.Of("✗")
	default:
		return Plain.Of(" ")
	}
}

// Diagnoses adds the doctor's table and its verdict, and reports whether the table is free of faults.
func (p *Page) Diagnoses(all []Diagnosis) (ready bool) {
	width := 0
	for _, d := range all {
		width = max(width, len(d.Subject))
	}
	for _, d := range all {
		detail := Plain
		if d.Health == Neutral {
			detail = Dim
		}
		sign := d.Health.sign()
		p.Item(sign.style.Of(fmt.Sprintf("%s %-*s  ", sign.text, width, d.Subject)), detail.Of(d.Detail))
	}

	p.Gap()
	warnings := text.Counted(count(all, Warning), "warning") + "."
	faults := count(all, Fault)
	if faults > 0 {
		p.Line(Red.Of("✗ Not ready."), Plain.Of(" "+text.Counted(faults, "fault")+", "+warnings))
	} else {
		p.Line(Green.Of("✓ Ready."), Plain.Of(" No faults, "+warnings))
	}
	return faults == 0
}

func count(all []Diagnosis, h Health) (n int) {
	for _, d := range all {
		if d.Health == h {
			n++
		}
	}
	return n
}
