package localstack_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/ops/demo"
	"trawl/internal/ops/deploy"
	"trawl/internal/testing/emulator/lambdas"
)

func TestIntakeAdmitsOnceAndDeadLettersWithAReason(t *testing.T) {
	t.Parallel()
	site := servePages(t, titled)
	r := newRig(t, plainCrawl(site), lambdas.Setup{})
	good := fmt.Sprintf(`{"crawl": "site", "urls": ["%s/a", "%[1]s/b", "%[1]s/a"]}`, site)
	// Each malformed message, with a word that its reason must hold.
	malformed := map[string]string{
		`not JSON`: "JSON",
		`{"crawl": "nobody", "urls": ["` + site + `/c"]}`: "nobody",
		`{"crawl": "site", "urls": "` + site + `/d"}`:     "urls",
	}
	r.send(lambdas.IntakeQueue, good)
	for body := range malformed {
		r.send(lambdas.IntakeQueue, body)
	}
	r.start()
	r.finish(3)

	r.drain()
	before := len(r.calls("PutItem", "trawl-frontier"))
	r.send(lambdas.IntakeQueue, good)
	r.await("the intake to empty", func() bool { return r.empty(lambdas.IntakeQueue) })
	if p := r.pages(); p != (pages{Done: 3}) {
		t.Errorf("pages: %+v, want the seed and two more done", p)
	}
	if writes := len(r.calls("PutItem", "trawl-frontier")) - before; writes != 0 {
		t.Errorf("the repeated message caused %d writes to the frontier", writes)
	}

	dead := r.take(lambdas.IntakeQueue + lambdas.Dead)
	if len(dead) != len(malformed) {
		t.Errorf("%d dead letters, want %d", len(dead), len(malformed))
	}
	for _, m := range dead {
		word, known := malformed[*m.Body]
		if reason := aws.ToString(m.MessageAttributes["reason"].StringValue); !known || !strings.Contains(reason, word) {
			t.Errorf("dead letter %q has reason %q, want one with %q", *m.Body, reason, word)
		}
	}
}

func TestMessagesDeliveredTwiceFetchAndStoreOnce(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	r := newRig(t, string(demo.CrawlFile(serve(t, shop)))+onLoopback, lambdas.Setup{})
	for i := range r.deployment.Sources {
		r.deployment.Sources[i].Twice = true
	}
	r.start()
	for _, record := range r.crawlShop(shop) {
		if record.Version != 1 {
			t.Errorf("%s in %s has version %d", record.ID, record.Geo, record.Version)
		}
	}
	for page, hits := range shop.Hits() {
		if strings.Contains(page, "/p/") && hits != 1 {
			t.Errorf("%s was downloaded %d times", page, hits)
		}
	}
	// The change feed's hints are in that table too.
	writes := slices.DeleteFunc(r.calls("PutItem", "trawl-history"), func(c lambdas.Call) bool { return strings.Contains(string(c.Body), "demo$feed#") })
	if len(writes) > 0 {
		t.Errorf("a repeat made history: %s", writes[0].Body)
	}
}

func TestOneBadMessageFailsAloneAndEndsAsADeadLetter(t *testing.T) {
	t.Parallel()
	const bad = "not a result"
	r := newRig(t, plainCrawl(servePages(t, titled)), lambdas.Setup{Visibility: time.Second})
	must(t, r.region.Tick(t.Context()))
	// deliver passes a queue's messages to its function, between two bad ones.
	deliver := func(source lambdas.Source, queue string) {
		event := events.SQSEvent{Records: []events.SQSMessage{{MessageId: "first", Body: bad, EventSourceARN: source.QueueARN}}}
		for _, m := range r.take(queue) {
			event.Records = append(event.Records, events.SQSMessage{MessageId: *m.MessageId, Body: *m.Body, EventSourceARN: source.QueueARN})
		}
		event.Records = append(event.Records, events.SQSMessage{MessageId: "last", Body: `{"format": 999}`, EventSourceARN: source.QueueARN})
		reply, err := r.region.Invoke(t.Context(), source.Function, event)
		must(t, err)
		var response events.SQSEventResponse
		must(t, json.Unmarshal(reply, &response))
		var failed []string
		for _, failure := range response.BatchItemFailures {
			failed = append(failed, failure.ItemIdentifier)
		}
		slices.Sort(failed)
		if len(event.Records) < 3 || !slices.Equal(failed, []string{"first", "last"}) {
			t.Fatalf("%s replied %s to %d messages, want only the first and the last to fail", source.Function, reply, len(event.Records))
		}
	}
	deliver(r.deployment.Sources[0], lambdas.FetchQueue)
	deliver(r.deployment.Sources[1], lambdas.StoreQueue)
	if records := r.records(); len(records) != 1 {
		t.Errorf("%d records, want that of the good message", len(records))
	}

	r.send(lambdas.StoreQueue, bad)
	r.region.Pump()
	r.await("the dead letter", func() bool { return !r.empty(lambdas.StoreQueue + lambdas.Dead) })
	if dead := r.take(lambdas.StoreQueue + lambdas.Dead); len(dead) != 1 || *dead[0].Body != bad {
		t.Errorf("dead letters: %+v", dead)
	}
}

func TestOversizedResultGoesThroughS3(t *testing.T) {
	t.Parallel()
	// Random text, so that no compression brings 2.6 MB under the limit of a message.
	texts, page := map[string]string{}, "<!doctype html>"
	for n := range 100 {
		var text strings.Builder
		for range 1000 {
			text.WriteString(rand.Text())
		}
		texts[fmt.Sprint(n)] = text.String()
		page += fmt.Sprintf(`<article id="%d"><p>%s</p></article>`, n, &text)
	}
	rules := "records: [{type: note, each: article, id: key, fields: {key: {attr: id}, text: {css: p}}}]\n"
	r := newRig(t, plainCrawl(servePages(t, func(string) string { return page }))+rules, lambdas.Setup{})
	r.start()
	r.finish(1)

	records := r.records()
	if len(records) != len(texts) {
		t.Errorf("%d records, want %d", len(records), len(texts))
	}
	for _, record := range records {
		if field(t, record, "text") != texts[record.ID] {
			t.Errorf("note %s lost its text", record.ID)
		}
	}
	spill := lambdas.Bucket + "/" + deploy.SpillPrefix
	if puts, gets := len(r.calls("PutObject", spill)), len(r.calls("GetObject", spill)); puts == 0 || gets == 0 {
		t.Errorf("%d puts and %d gets under %s", puts, gets, spill)
	}
}
