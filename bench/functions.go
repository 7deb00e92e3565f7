package main

import (
	"bytes"
	"compress/flate"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"time"

	"trawl/bench/internal/site"
	"trawl/internal/deploy"
)

const startUps = 9

func functionNames() []string { return []string{"claim", "fetch", "store"} }

func deployedName(name string) string { return "trawl-" + name }

// functions reports what each function's memory should be sized from.
func (b *bench) functions(trawl string, binaries map[string]string, batch int) {
	// Every page is a seed, so that the first message is a full one. Eight
	// connections for each of its lanes are the most that claim allows.
	s := b.shop(site.Config{Hosts: deploy.Pack, Pages: batch, Latency: 100 * time.Millisecond})
	text := site.CrawlFile("full", site.Seeds(s.urls, 0, batch), "politeness: {rate: unlimited, concurrency: 8}", onLoopback, ampleBudget)
	d := b.deploy(b.crawl(trawl, text), binaries)
	d.crawlAll(s)

	var rows [][]string
	for _, name := range functionNames() {
		raw, zipped := b.armSize(name)
		calls, _ := d.ended(name)
		rows = append(rows, []string{
			name, fmt.Sprintf("%.1f MB", raw), fmt.Sprintf("%.1f MB", zipped), fmt.Sprintf("%d ms", d.startUp(binaries[name], name).Milliseconds()),
			fmt.Sprint(calls), megabytes(d.peakMB(name)), fmt.Sprintf("%d MB", d.Functions[deployedName(name)].MemoryMB),
		})
	}
	heading("The functions, on a full message of %d leases of %d pages", deploy.Pack, batch)
	columns("Function", "arm64 binary", "Zipped", "Start-up", "Invocations ended", "Peak memory", "Given")
	for _, cells := range rows {
		row(cells...)
	}
	note("Start-up and memory are those of this machine's build. Start-up is the median of %d, from exec to the first request for an event, "+
		"with the crawl file's %d seeds; Lambda adds its own time.", startUps, deploy.Pack*batch)
}

// buildFunction uses the stack's flags.
func (b *bench) buildFunction(name string, env ...string) string {
	return b.build(b.path("functions", name), env, "-trimpath", "-tags", "lambda.norpc", "-ldflags", "-s -w -buildid=")
}

// armSize is a function's megabytes as deployed.
func (b *bench) armSize(name string) (raw, zipped float64) {
	b.say("building %s for arm64", name)
	binary, err := os.ReadFile(b.buildFunction(name, "GOOS=linux", "GOARCH=arm64"))
	b.must(err)
	var deflated bytes.Buffer
	w, err := flate.NewWriter(&deflated, flate.DefaultCompression)
	b.must(err)
	_, _ = w.Write(binary) // A Buffer takes everything.
	b.must(w.Close())
	return float64(len(binary)) / 1e6, float64(deflated.Len()) / 1e6
}

func (d *deployment) startUp(binary, name string) time.Duration {
	f := d.Functions[deployedName(name)]
	env := append([]string{"LAMBDA_TASK_ROOT=" + f.Dir}, d.aws...)
	for key, value := range f.Env {
		env = append(env, key+"="+value)
	}
	times := make([]time.Duration, startUps)
	for i := range times {
		times[i] = d.b.startOnce(binary, env)
	}
	return median(times)
}

// startOnce stands in for Lambda's runtime API, and ends the function at its first call.
func (b *bench) startOnce(binary string, env []string) time.Duration {
	asked := make(chan time.Time, 1)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case asked <- time.Now():
		default:
		}
		w.WriteHeader(http.StatusInternalServerError)
	}))
	defer api.Close()
	cmd := exec.CommandContext(b.ctx, binary)
	cmd.Env = append([]string{"AWS_LAMBDA_RUNTIME_API=" + api.Listener.Addr().String()}, env...)
	began := time.Now()
	output, err := cmd.CombinedOutput()
	if len(asked) == 0 {
		b.Fatalf("%s asked for no event: %w\n%s", binary, err, output)
	}
	return (<-asked).Sub(began)
}
