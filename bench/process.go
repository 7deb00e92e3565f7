package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// resources is the time and memory that one process took.
type resources struct {
	wall, cpu time.Duration
	// peakMB is zero where the system does not report it.
	peakMB float64
}

// measure runs a command to its end, which must be a success.
func (b *bench) measure(cmd *exec.Cmd) resources {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	began := time.Now()
	b.must(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var u resources
	for look := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-look:
			u.peakMB = max(u.peakMB, peakMB(cmd.Process.Pid))
		case err := <-ended:
			if err != nil {
				b.Fatalf("%s: %w\n%s", cmd, err, stderr.Bytes()[max(0, stderr.Len()-4000):])
			}
			u.wall, u.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return u
		}
	}
}

// peakMB is the most that a live process has had resident, on Linux. The figure that
// comes with its exit status won't do: that starts from the peak of its parent.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kilobytes float64
	_, _ = fmt.Sscan(string(rest), &kilobytes) // Where there is no such line, it stays zero.
	return kilobytes * 1024 / 1e6
}
