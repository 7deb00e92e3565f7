//go:build !linux

package emulator

import "os/exec"

// Elsewhere a server stops only at clean-up, and runs as the user who runs the tests.

func dieWithParent(*exec.Cmd) {}

func runAs(*exec.Cmd, int) {}
