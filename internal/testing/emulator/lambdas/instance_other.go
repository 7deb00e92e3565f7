//go:build !linux

package lambdas

import "os/exec"

// endWithParent needs Linux; elsewhere a killed test leaves its emulators running.
func endWithParent(*exec.Cmd) {}
