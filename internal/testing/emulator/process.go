package emulator

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const (
	loopback = "127.0.0.1"
	// startLimit is generous because a whole test suite may be starting at once.
	startLimit = 2 * time.Minute
	stopLimit  = 5 * time.Second
)

// Serve runs a command that listens on the given loopback port, and returns the
// address once it accepts connections.
func Serve(t T, command func(port string) *exec.Cmd) (address string) {
	t.Helper()
	return serve(t, command, os.Kill)
}

func serve(t T, command func(port string) *exec.Cmd, stop os.Signal) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	if err != nil {
		t.Fatalf("create a server's log: %v", err)
	}
	defer log.Close()
	// Another process can take the port between our look and the server's start.
	for attempt := 1; ; attempt++ {
		address := FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		cmd := command(port)
		cmd.Stdout, cmd.Stderr = log, log
		err := awaitListener(address, start(t, cmd, stop))
		if err == nil {
			return address
		}
		if attempt == 3 || !errors.Is(err, errExited) {
			output, _ := os.ReadFile(log.Name())
			t.Fatalf("start %s: %v\n%s", cmd.Path, err, output)
		}
	}
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(t T) string {
	t.Helper()
	address, err := FindAddress()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return address
}

// FindAddress is FreeAddress for a caller that has no T. Its port is below those that the system
// hands out, so that a server which listens on port 0 cannot take it and be mistaken for ours.
func FindAddress() (address string, err error) {
	const firstPort, firstSystemPort, tries = 10_000, 32_768, 100
	for range tries {
		address = net.JoinHostPort(loopback, strconv.Itoa(firstPort+rand.IntN(firstSystemPort-firstPort)))
		var listener net.Listener
		listener, err = net.Listen("tcp", address)
		if err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// start returns a channel that closes when the process ends.
func start(t T, cmd *exec.Cmd, stop os.Signal) <-chan struct{} {
	t.Helper()
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatalf("start %s: %v", cmd.Path, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(stop)
		select {
		case <-exited:
		case <-time.After(stopLimit):
			_ = cmd.Process.Kill()
			<-exited
		}
	})
	return exited
}

var errExited = errors.New("it exited before it listened")

func awaitListener(address string, exited <-chan struct{}) error {
	for deadline := time.Now().Add(startLimit); ; {
		conn, err := net.DialTimeout("tcp", address, time.Second)
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return err
		}
		select {
		case <-exited:
			return errExited
		case <-time.After(20 * time.Millisecond):
		}
	}
}
