package compat

import (
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

var record = flag.String("record", "", "write the fixtures of the release with this `name`")

// lostRegion first owns the German shard, and is not heard after the first day.
const lostRegion = "us-west-2"

// TestRecord is the generator of the fixtures.
func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("this makes fixtures and checks nothing; README.md says when to run it")
	}
	release := filepath.Join("testdata", "releases", *record)
	t.Run("interface", func(t *testing.T) { recordInterface(t, release) })
	t.Run("local", func(t *testing.T) { recordLocal(t, emptied(t, release, "local")) })
	t.Run("aws", func(t *testing.T) { recordAWS(t, emptied(t, release, "aws")) })
}

func emptied(t *testing.T, release, name string) string {
	must(t, os.RemoveAll(filepath.Join(release, name)))
	return filepath.Join(release, name)
}

// earlier is the shift that stands for time passing.
func earlier(d time.Duration) shift {
	now := time.Now().Truncate(time.Millisecond)
	return shift{from: now, to: now.Add(-d)}
}

func recordLocal(t *testing.T, fixture string) {
	p := newProject(t, firstDay)
	p.both("run")
	earlier(nextDay).stateFolder(t, p.path(".trawl"))
	p.site.publish(secondDay)
	p.both("run")
	p.trawl("add", shop, addedURL)
	must(t, os.CopyFS(filepath.Join(fixture, "state"), os.DirFS(p.path(".trawl"))))
	p.recordOutputs(fixture,
		output{Args: []string{"try", shop, "http://shop.example/list", "--geo", "us", "--json"}, TypesOnly: true},
		output{Args: []string{"reextract", lamps, "--json"}})
}

func recordAWS(t *testing.T, fixture string) {
	c := newCloud(t, firstDay)
	// The other region has no queues here. Its claim only beats, and a worker does its crawling.
	c.both("pause")
	c.tick()
	must(t, c.start(lostRegion).Tick(t.Context()))
	c.both("resume")
	c.putAccount(lostRegion)
	worker := *c.project
	worker.env = append(slices.Clone(c.env), "AWS_REGION="+lostRegion)
	worker.trawl("run", shop)
	c.finish()

	// us-east-1 hears nothing for five minutes, takes the shard over, and waits out the handover.
	c.passDay(secondDay, 5)
	c.finish()

	// The American shard's batch is fetched but not stored. The other batches are not even fetched.
	c.passDay(thirdDay, 2)
	c.tick()
	american, others := splitBatch(t, c.take())
	c.deliver(american)
	messages := append(c.take(), others)
	messages = append(messages, message{lambdas.IntakeQueue, encode(t, shared.Intake{Crawl: "shop", URLs: []string{addedURL}})})

	c.recordOutputs(fixture)
	writeLines(t, filepath.Join(fixture, "messages.jsonl"), messages)
	writeLines(t, filepath.Join(fixture, "tables.jsonl"), c.dump())
	c.saveBucket(filepath.Join(fixture, "bucket"))
}

// splitBatch makes two messages of the one in which claim packed all three leases.
func splitBatch(t *testing.T, messages []message) (american, others message) {
	if len(messages) != 1 {
		t.Fatalf("claim sent %d messages, want one", len(messages))
	}
	batch := decode[map[string]json.RawMessage](t, messages[0].Body)[0]
	leases := decode[[]json.RawMessage](t, string(batch["leases"]))[0]
	with := func(leases []json.RawMessage) message {
		batch["leases"] = json.RawMessage(encode(t, leases))
		return message{lambdas.FetchQueue, strings.TrimSpace(encode(t, batch))}
	}
	i := slices.IndexFunc(leases, func(lease json.RawMessage) bool { return strings.Contains(string(lease), `"geo":"us"`) })
	return with(leases[i : i+1]), with(slices.Concat(leases[:i], leases[i+1:]))
}

// passDay moves the tables a day into the past. The region sees that as a gap in its
// heartbeat, so it then beats every two minutes, with the crawls paused.
func (c *cloud) passDay(e edition, beats int) {
	c.both("pause")
	c.age(nextDay)
	c.tick()
	for range beats {
		c.age(2 * time.Minute)
		c.tick()
	}
	c.both("resume")
	c.site.publish(e)
	c.age(0)
}

func (c *cloud) age(d time.Duration) {
	s := earlier(d)
	for _, r := range c.clear() {
		c.put(r, s)
	}
}

func (c *cloud) saveBucket(dir string) {
	listed, err := c.s3.ListObjectsV2(c.t.Context(), &s3.ListObjectsV2Input{Bucket: aws.String(lambdas.Bucket)})
	must(c.t, err)
	for _, object := range listed.Contents {
		reply, err := c.s3.GetObject(c.t.Context(), &s3.GetObjectInput{Bucket: listed.Name, Key: object.Key})
		must(c.t, err)
		data, err := io.ReadAll(reply.Body)
		must(c.t, err)
		write(c.t, filepath.Join(dir, *object.Key), string(data))
	}
}

// recordOutputs notes the time, and what the reading commands and any others print.
func (p *project) recordOutputs(fixture string, others ...output) {
	write(p.t, filepath.Join(fixture, "taken.txt"), time.Now().UTC().Format(shared.TimeLayout)+"\n")
	var outputs []output
	show := func(args ...string) { outputs = append(outputs, output{Args: args}) }
	for _, file := range []string{shop, lamps} {
		show("status", file, "--json")
		show("export", file)
		show("export", file, "--history")
		show("export", file, "--pages")
	}
	for _, id := range []string{"A1", "A4", "R#2"} {
		show("get", shop, id, "--json")
	}
	show("get", lamps, "L1", "--json")
	for _, page := range []string{
		"p/A1", "p/A4", "p/A5", "p/A6", "list", "old", "private", "search", "deep/1/on",
		"api/reviews?cursor=day1-3", "api/reviews?cursor=day2-3",
	} {
		show("why", shop, "http://shop.example/"+page, "--json")
	}
	show("why", shop, "http://elsewhere.example/", "--json")
	outputs = append(outputs, output{Args: []string{"cost", shop, "--json"}, TypesOnly: true})
	outputs = append(outputs, others...)
	for i := range outputs {
		outputs[i].Lines = decode[any](p.t, p.trawl(outputs[i].Args...))
	}
	writeLines(p.t, filepath.Join(fixture, "outputs.jsonl"), outputs)
}

func writeLines[T any](t *testing.T, path string, values []T) {
	var text strings.Builder
	for _, value := range values {
		text.WriteString(encode(t, value))
	}
	write(t, path, text.String())
}

func recordInterface(t *testing.T, release string) {
	p := newProject(t, today)
	write(t, filepath.Join(release, "commands.txt"), strings.Join(p.commands(), "\n")+"\n")
	write(t, filepath.Join(release, "keys.txt"), strings.Join(p.crawlFileKeys(), "\n")+"\n")
}
