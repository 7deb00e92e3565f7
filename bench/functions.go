package main

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"time"

	"trawl/bench/internal/site"
	"trawl/internal/stage"
	"trawl/internal/testing/emulator/lambdas"
)

const startUps = 9

func functionNames() []string { return []string{"claim", "fetch", "store"} }

func deployedName(name string) string { return "trawl-" + name }

// functions reports what each function's memory should be sized from.
func (b *bench) functions(trawl string, binaries map[string]string, batch int) {
	s := b.shop(site.Config{Hosts: stage.LambdaLanes, Pages: batch, Latency: 100 * time.Millisecond})
	// Eight connections for each lane of a full message are the most that claim allows.
	text := site.CrawlFile("full", s.seeds(), "politeness: {rate: unlimited, concurrency: 8}", onLoopback, ampleBudget)
	d := b.deploy(b.crawl(trawl, text), binaries)
	// With every page queued before the first tick, the first message is a full one.
	add := d.command("add", d.file, "--aws")
	add.Stdin = strings.NewReader(strings.Join(site.Seeds(s.urls, 0, batch), "\n"))
	b.measure(add)
	d.crawlAll(s)

	peaks := map[string]float64{}
	for _, name := range functionNames() {
		peaks[name] = d.peakMB(name)
	}
	d.region.Close()

	leases, pages := d.fullest()
	heading("The functions, on a message of %d leases and %d pages", leases, pages)
	columns("Function", "arm64 binary", "Zipped", "Start-up", "Peak memory", "Given")
	for _, name := range functionNames() {
		raw, zipped := b.armSize(name)
		row(name, fmt.Sprintf("%.1f MB", raw), fmt.Sprintf("%.1f MB", zipped), fmt.Sprintf("%d ms", d.startUp(binaries[name], name).Milliseconds()),
			megabytes(peaks[name]), fmt.Sprintf("%d MB", d.Functions[deployedName(name)].MemoryMB))
	}
	if pages < stage.LambdaLanes*batch {
		note("No message was full, which would be %d leases and %d pages.", stage.LambdaLanes, stage.LambdaLanes*batch)
	}
	note("Start-up and memory are those of this machine's build. Start-up is the median of %d, from exec to the first request for an event; "+
		"Lambda adds its own time.", startUps)
}

// fullest is the size of the largest message that claim sent, as it crossed the wire.
func (d *deployment) fullest() (leases, pages int) {
	for _, call := range d.gateway.Calls() {
		if call.Caller.Function != lambdas.Claim || call.Service == "dynamodb" {
			continue
		}
		// A large message is the body of an S3 object, and SQS carries a pointer with no leases.
		var sent struct{ MessageBody string }
		body := call.Body
		if call.Service == "sqs" {
			d.b.must(json.Unmarshal(body, &sent))
			body = []byte(sent.MessageBody)
		}
		var batch struct{ Leases []struct{ Tasks []struct{} } }
		d.b.must(json.Unmarshal(body, &batch))
		tasks := 0
		for _, lease := range batch.Leases {
			tasks += len(lease.Tasks)
		}
		if tasks > pages {
			leases, pages = len(batch.Leases), tasks
		}
	}
	return leases, pages
}

// buildFunction uses the stack's flags.
func (b *bench) buildFunction(name string, env ...string) string {
	return b.build(b.path("functions", name), env, "-trimpath", "-tags", "lambda.norpc", "-ldflags", "-s -w -buildid=")
}

// armSize is a function's megabytes as deployed.
func (b *bench) armSize(name string) (raw, zipped float64) {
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
