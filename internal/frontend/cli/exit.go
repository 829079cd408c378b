package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// The exit statuses.
const (
	exitOK         = 0
	exitFault      = 1 // the patch needs revision, or the set-up is faulty
	exitRefused    = 2 // bad usage, or a refused request
	exitUnfinished = 3 // no answer could be had
	exitSignalled  = 128
)

// exit is an error that chooses the process's status. Without a cause, the command has already said all there is to say.
type exit struct {
	status int
	cause  error
}

func (e *exit) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *exit) Unwrap() error { return e.cause }

func refuse(format string, args ...any) error {
	return &exit{status: exitRefused, cause: fmt.Errorf(format, args...)}
}

// action adapts a command's body. Whatever it returns is an *exit, so any other error is cobra's complaint about usage.
func action(run func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if _, chosen := errors.AsType[*exit](err); chosen || err == nil {
			return err
		}
		return &exit{status: exitUnfinished, cause: err}
	}
}
