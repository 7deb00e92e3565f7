package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
)

// uiShop writes a crawl file for the demo shop, and returns it with one of the shop's IDs.
func uiShop(t *testing.T) (file, id string) {
	t.Helper()
	shop := demo.NewShop()
	site := httptest.NewServer(shop)
	t.Cleanup(site.Close)
	file = filepath.Join(t.TempDir(), "demo.yaml")
	product := shop.Products()[0]
	text := strings.Replace(string(demo.CrawlFile(site.URL)), site.URL+"/", site.URL+product.Path, 1) + "follow: []\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, product.SKU
}

// uiBeside runs another command to its end, and returns what it said.
func uiBeside(t *testing.T, want int, args ...string) string {
	t.Helper()
	var said strings.Builder
	if got := (&cli{stdout: io.Discard, stderr: &said}).main(t.Context(), args); got != want {
		t.Fatalf("trawl %v: status %d, want %d: %s", args, got, want, &said)
	}
	return said.String()
}

// uiStart returns the URL that trawl ui prints. The end of the test is its Ctrl-C.
func uiStart(t *testing.T, args ...string) string {
	t.Helper()
	ctx, interrupt := context.WithCancel(context.Background())
	printed, stdout := io.Pipe()
	status := make(chan int)
	go func() {
		s := (&cli{stdout: stdout, stderr: t.Output()}).main(ctx, append([]string{"ui"}, args...))
		_ = stdout.Close()
		status <- s
	}()
	t.Cleanup(func() {
		interrupt()
		if got := <-status; got != exitInterrupted {
			t.Errorf("trawl ui ended with status %d, want %d", got, exitInterrupted)
		}
	})
	line, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatalf("trawl ui printed no URL: %v", err)
	}
	return strings.TrimSpace(line)
}

func uiAwait(t *testing.T, url, want string) {
	t.Helper()
	var body []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		response, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		body, _ = io.ReadAll(response.Body)
		_ = response.Body.Close()
		if strings.Contains(string(body), want) {
			return
		}
	}
	t.Fatalf("the page never had %q:\n%s", want, body)
}

func TestUIFollowsLocalStateAndTheCrawlFile(t *testing.T) {
	file, id := uiShop(t)
	state := filepath.Join(t.TempDir(), "state")
	url := uiStart(t, file, "--state", state, "--port", "0")
	uiAwait(t, url, "Nothing has been crawled yet")
	if _, err := os.Stat(state); err == nil {
		t.Error("trawl ui made the state folder")
	}

	uiBeside(t, 0, "run", file, "--state", state)
	uiAwait(t, url+"?id="+id, "price in EUR")

	// The state is replaced between two readings.
	if err := os.RemoveAll(state); err != nil {
		t.Fatal(err)
	}
	uiBeside(t, 0, "run", file, "--state", state)
	uiBeside(t, 0, "pause", file, "--state", state)
	uiAwait(t, url, ">paused<")

	text, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, append(text, "budget: {writes_per_day: 7654}\n"...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	uiAwait(t, url+"progress", "of 7,654")

	if err := os.WriteFile(file, bytes.Replace(text, []byte("name: demo"), []byte("name: other"), 1), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<title>other", "other.db", "Nothing has been crawled yet"} {
		uiAwait(t, url, want)
	}
}

func TestUIReadsDynamoDB(t *testing.T) {
	for _, setting := range emulator.Env(emulator.Dynalite(t), "us-east-1") {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	file, id := uiShop(t)
	if said := uiBeside(t, exitFailed, "ui", file, "--aws", "--port", "0"); !strings.Contains(said, "tables create") {
		t.Errorf("with no tables it said %q", said)
	}
	uiBeside(t, 0, "tables", "create", file)
	uiBeside(t, 0, "run", file, "--aws", "--state", t.TempDir())
	url := uiStart(t, file, "--aws", "--port", "0")
	for view, want := range map[string]string{"": id, "trouble": "DynamoDB in us-east-1", "progress": "of 1,000,000", "records": "Reads are billed", "record?id=" + id: "price in USD"} {
		uiAwait(t, url+view, want)
	}
}

func TestUIRefusesBadAddresses(t *testing.T) {
	file, _ := uiShop(t)
	for flags, want := range map[string]string{
		"--addr 0.0.0.0":                 "not a loopback address",
		"--addr [::]:0":                  "not a loopback address",
		"--addr shop.example":            "not a loopback address",
		"--addr localhost:web":           "must be a number",
		"--addr localhost:9000 --port 0": "different ports",
		"--port 70000":                   "--port",
	} {
		if said := uiBeside(t, exitUsage, append([]string{"ui", file}, strings.Fields(flags)...)...); !strings.Contains(said, want) {
			t.Errorf("%s: said %q, want %q in it", flags, said, want)
		}
	}
}

func TestUIMovesToAFreePortUnlessOneWasChosen(t *testing.T) {
	first, err := listenForUI(t.Context(), "localhost", 0, true)
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	taken := first.Addr().(*net.TCPAddr).AddrPort().Port()
	if _, err := listenForUI(t.Context(), "127.0.0.1", taken, true); err == nil || !strings.Contains(err.Error(), "--port") {
		t.Errorf("a chosen port that is taken gave %v", err)
	}
	second, err := listenForUI(t.Context(), "127.0.0.1", taken, false)
	if err != nil {
		t.Fatalf("a default port that is taken gave %v", err)
	}
	_ = second.Close()
}
