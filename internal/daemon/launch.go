package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"shadowlens/internal/config"
	"shadowlens/internal/toolchain"
)

// startTimeout covers the wait for a predecessor that is still on its way out.
const startTimeout = stopTimeout + 5*time.Second

// launch starts a daemon through a process that calls Detach and exits. So the daemon is nobody's child:
// no front end has to reap it, and an agent that kills its server's descendants does not reach it.
func launch(ctx context.Context, executable string, environ []string) error {
	cmd := exec.CommandContext(ctx, executable, "daemon", "run", "--detach")
	cmd.Env = environ
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("the daemon did not start: %s", lastWords(output, err.Error()))
	}
	return nil
}

// Detach starts `executable daemon run` in a session of its own, and returns once a daemon answers. The caller must exit soon.
func Detach(ctx context.Context, catalog toolchain.Catalog, executable string, environ []string) error {
	at, err := makePlace(string(config.RuntimeDir(environ)))
	if err != nil {
		return err
	}
	log, err := OpenLog(string(at))
	if err != nil {
		return err
	}
	defer log.Close()
	before, err := log.file.Stat()
	if err != nil {
		return err
	}

	keepDescriptors()
	cmd := exec.Command(executable, "daemon", "run")
	cmd.Dir, cmd.Env, cmd.Stderr = "/", daemonEnviron(catalog, environ, at), log.file
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		ended, _ := syscall.Wait4(cmd.Process.Pid, nil, syscall.WNOHANG, nil)
		if at.answers() {
			return nil
		}
		if ended > 0 {
			said, _ := os.ReadFile(log.file.Name())
			return errors.New(lastWords(said[min(int64(len(said)), before.Size()):], "it ended without a word"))
		}
		if pause(ctx, retryInterval) != nil {
			return errors.Join(fmt.Errorf("it does not answer; see %s", log.file.Name()), cmd.Process.Kill())
		}
	}
}

// keepDescriptors keeps what this process inherited from its children. Whoever waits for the end of such a pipe would wait for the daemon's.
func keepDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// lastWords returns the last line of a failed shadowlens, without its name.
func lastWords(output []byte, otherwise string) string {
	output = bytes.TrimSpace(output)
	if len(output) == 0 {
		return otherwise
	}
	return strings.TrimPrefix(string(output[bytes.LastIndexByte(output, '\n')+1:]), "shadowlens: ")
}
