package lambdas

import (
	"os/exec"
	"syscall"
)

// endWithParent covers a test that is killed, and so closes nothing.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
