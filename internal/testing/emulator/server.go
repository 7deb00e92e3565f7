package emulator

import (
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Server is a database server that a test can stop and start again, with its address and its files.
type Server struct {
	URL, Address string

	t       T
	command func(port string) *exec.Cmd
	// crash is the signal that ends it without saving.
	crash os.Signal
	// ready waits until a server that listens also answers.
	ready   func()
	running *exec.Cmd
}

// Start starts the server, at first on a free port and later on the same one.
func (s *Server) Start() {
	s.t.Helper()
	command := func(port string) *exec.Cmd {
		s.running = s.command(port)
		return s.running
	}
	if s.Address == "" {
		s.Address = serve(s.t, command, s.crash)
	} else {
		_, port, _ := net.SplitHostPort(s.Address)
		if err := awaitListener(s.Address, start(s.t, command(port), s.crash)); err != nil {
			s.t.Fatalf("start %s again: %v", s.running.Path, err)
		}
	}
	s.ready()
}

// Crash ends the server without letting it save anything.
func (s *Server) Crash() {
	s.t.Helper()
	_ = s.running.Process.Signal(s.crash) // It may have ended already.
	for deadline := time.Now().Add(startLimit); s.running.Process.Signal(syscall.Signal(0)) == nil; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s did not end", s.running.Path)
		}
	}
}

// PID is that of the server's first process.
func (s *Server) PID() int { return s.running.Process.Pid }

// installed returns the first of the programs that exists.
func installed(t T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed: run `make tools`", names[0])
	return ""
}
