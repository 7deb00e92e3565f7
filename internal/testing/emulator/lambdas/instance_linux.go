package lambdas

import (
	"os/exec"
	"syscall"
)

// endWithParent stops the emulator even if the test is killed, and so runs no clean-up.
func endWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
}
