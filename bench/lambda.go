package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"trawl/bench/internal/site"
	spec "trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// The latencies added to each call are assumptions: usual figures within a region.
const (
	tableLatency = 8 * time.Millisecond
	queueLatency = 25 * time.Millisecond
	blobLatency  = 40 * time.Millisecond
)

const onLoopback = "scope: {allow_networks: [127.0.0.0/8]}"

func lambda(flags *flag.FlagSet) func(*bench) {
	pages := positiveFlag(flags, "pages", 180, "pages, and so about the seconds, of the polite crawl")
	batch := positiveFlag(flags, "batch", 45, "pages in each lease of the full message: 45 at the default rate, and at most 1000")
	return func(b *bench) {
		binaries := map[string]string{}
		for _, name := range functionNames() {
			binaries[name] = b.buildFunction(name)
		}
		trawl := b.trawlBinary()
		b.must(withBench(b.ctx, func(b *bench) { b.politeHost(trawl, binaries, *pages) }))
		b.functions(trawl, binaries, *batch)
	}
}

func (b *bench) politeHost(trawl string, binaries map[string]string, pages int) {
	s := b.shop(site.Config{Hosts: 1, Pages: pages, Latency: 100 * time.Millisecond})
	d := b.deploy(b.crawl(trawl, site.CrawlFile("polite", s.seeds(), "politeness: {rate: 1}", onLoopback)), binaries)
	d.crawlAll(s)

	heading("One host of %d pages at 1 request a second, through the three functions", pages)
	note("They run under the runtime emulator, with a tick each minute. Each call to a table takes %v more, and each to a queue %v.",
		tableLatency, queueLatency)
	targets()
	for _, name := range functionNames() {
		calls, took := d.ended(name)
		reported(fmt.Sprintf("Invocations of %s that had ended", name), fmt.Sprintf("%d, of %s in all", calls, seconds(took)))
	}
	b.judgeRate(s.takeLogs(), 1)
}

// deployment is one crawl in one emulated region.
type deployment struct {
	*crawl
	lambdas.Deployment
	gateway *lambdas.Gateway
	region  *lambdas.Region
	// launchers holds a script for each function, and beside it the IDs of its processes.
	launchers string
}

func (b *bench) deploy(c *crawl, binaries map[string]string) *deployment {
	gateway := lambdas.NewGateway(lambdas.Backends{
		Moto: emulator.Moto(b), DynamoDB: emulator.Dynalite(b),
		Latency: map[string]time.Duration{"dynamodb": tableLatency, "sqs": queueLatency, "s3": blobLatency},
	})
	b.Cleanup(gateway.Close)
	d := &deployment{crawl: c.onEmulator(gateway.Endpoint(lambdas.Caller{})), gateway: gateway, launchers: b.TempDir()}
	for name, binary := range binaries {
		launcher := filepath.Join(d.launchers, name)
		script := fmt.Sprintf("#!/bin/sh\necho $$ >>%s\nexec %s\n", quoted(launcher+".pids"), quoted(binary))
		b.must(os.WriteFile(launcher, []byte(script), 0o700))
	}
	loaded, err := new(crawlfile.Loader).Load(c.file)
	b.must(err)
	d.Deployment, err = lambdas.Provision(b.ctx, gateway, lambdas.Setup{Binaries: d.launchers, Dir: b.TempDir(), Crawls: []*spec.Crawl{loaded}})
	b.must(err)
	d.region = lambdas.NewRegion(d.Deployment, emulator.Tool(b, "aws-lambda-rie"), gateway)
	b.Cleanup(d.region.Close)
	return d
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// crawlAll runs the deployment until the whole site is stored, and checks the records.
func (d *deployment) crawlAll(s *shop) {
	pages := s.Hosts * s.Pages
	d.b.say("crawling %d pages through the functions", pages)
	d.region.Pump()
	d.region.Schedule(time.Minute)
	d.b.await("the functions to store every page", 5*time.Minute+3*time.Duration(s.Pages)*time.Second, func() bool {
		d.b.must(d.region.Err())
		// The site is asked first, because running `status` takes CPU from the crawl that is being measured.
		if whole, _ := s.served(); whole < pages {
			return false
		}
		counted, _ := d.status()
		return counted.Pages.Done >= pages
	})
	d.check(s, s.Pages)
}

func (d *deployment) ended(name string) (calls int, took time.Duration) {
	for _, invocation := range d.region.Invocations() {
		if invocation.Function == deployedName(name) {
			calls, took = calls+1, took+invocation.Took
		}
	}
	return calls, took
}

// peakMB is the largest peak among a function's instances, which stay warm until the end.
func (d *deployment) peakMB(name string) (peak float64) {
	pids, err := os.ReadFile(filepath.Join(d.launchers, name+".pids"))
	d.b.must(err)
	for text := range strings.FieldsSeq(string(pids)) {
		pid, err := strconv.Atoi(text)
		d.b.must(err)
		peak = max(peak, peakMB(pid))
	}
	return peak
}
