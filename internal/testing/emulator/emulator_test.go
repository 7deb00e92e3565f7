package emulator

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestSerialiseLetsOneRequestThroughAtATime(t *testing.T) {
	var inside, served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if inside.Add(1) > 1 {
			t.Error("two requests overlapped")
		}
		time.Sleep(2 * time.Millisecond)
		inside.Add(-1)
		served.Add(1)
	}))
	defer server.Close()
	endpoint := Serialise(t, server.URL)
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			if response, err := http.Get(endpoint); err == nil {
				response.Body.Close()
			}
		})
	}
	clients.Wait()
	if served.Load() != 20 {
		t.Errorf("served %d of 20 requests", served.Load())
	}
}

func TestBinaryBuildsFromAnyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if out, err := exec.Command(Binary(t, "cmd/gofmt"), "-h").CombinedOutput(); !strings.Contains(string(out), "usage: gofmt") {
		t.Errorf("got %q, %v", out, err)
	}
}
