package config

import (
	"fmt"
	"strings"
)

// LimitError reports input that is larger than a configured limit allows.
type LimitError struct {
	// Subject names what is too large.
	Subject string
	Key     string
	Limit   int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s exceeds %s (%d); an administrator can raise it with SHADOWLENS_%s",
		e.Subject, e.Key, e.Limit, strings.ToUpper(e.Key))
}

// FileTooLarge returns the error for a changed file that is over MaxChangedFileBytes.
func (l Limits) FileTooLarge(file string) error {
	return &LimitError{Subject: file, Key: "max_changed_file_bytes", Limit: int64(l.MaxChangedFileBytes)}
}
