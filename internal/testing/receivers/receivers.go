// Package receivers stands up a webhook, PostgreSQL, a bucket and a queue for the demo shop's
// outputs, and checks what reaches them. The tests of the command and of the functions share it.
package receivers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
	"trawl/shared"
)

// SigningKey is the key that the webhook verifies requests with.
const SigningKey = "whsec_dHJhd2wgdGVzdCBzaWduaW5nIGtleSAwMQ=="

const (
	bucket   = "lake"
	queueURL = "https://sqs.us-east-1.amazonaws.com/123456789012/prices"
)

// All is one receiver of each kind.
type All struct {
	// Database is PostgreSQL's address.
	Database string

	hookURL string
	s3      *s3.Client
	sqs     *sqs.Client

	mu sync.Mutex
	// hooked and queued hold the events that the webhook has verified, and those taken from the queue.
	hooked, queued []shared.Event
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New starts the receivers. The bucket and the queue are made on the emulator in config, whose region is us-east-1.
func New(t *testing.T, config aws.Config) *All {
	a := &All{Database: emulator.Postgres(t), sqs: sqs.NewFromConfig(config), s3: s3.NewFromConfig(config, func(o *s3.Options) {
		o.UsePathStyle, o.ResponseChecksumValidation = true, aws.ResponseChecksumValidationWhenRequired
	})}
	verifier, err := standardwebhooks.NewWebhook(SigningKey)
	must(t, err)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		text, _ := io.ReadAll(r.Body)
		var body struct{ Events []shared.Event }
		if err := verifier.Verify(text, r.Header); err != nil || json.Unmarshal(text, &body) != nil {
			t.Errorf("the webhook got %.200s: %v", text, err)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.hooked = append(a.hooked, body.Events...)
	}))
	t.Cleanup(hook.Close)
	a.hookURL = hook.URL
	_, err = a.s3.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(bucket)})
	must(t, err)
	_, err = a.sqs.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("prices")})
	must(t, err)
	return a
}

// Outputs returns the part of a crawl file that leads to the receivers, given the secrets that hold SigningKey and Database.
func (a *All) Outputs(keySecret, databaseSecret string) string {
	return fmt.Sprintf(`outputs:
  - {name: hook, webhook: '%s', sign: {secret: '%s'}}
  - {name: warehouse, postgres: {secret: '%s'}}
  - {name: lake, files: 's3://%s/prices/', every: 1s}
  - {name: bus, sqs: '%s'}
`, a.hookURL, keySecret, databaseSecret, bucket, queueURL)
}

// ExpectDayOne checks that each receiver has exactly one event for each product and geo.
func (a *All) ExpectDayOne(t *testing.T, first []demo.Product) {
	t.Helper()
	a.ExpectDayTwo(t, first, first)
}

// ExpectDayTwo checks that each receiver has those, and exactly one more for each price that has moved.
func (a *All) ExpectDayTwo(t *testing.T, first, second []demo.Product) {
	t.Helper()
	var events, prices []string
	for i, product := range first {
		for geo, price := range product.Prices {
			events = append(events, describe(shared.New, geo, product.SKU, "null", price))
			if now := second[i].Prices[geo]; now != price {
				events = append(events, describe(shared.Changed, geo, product.SKU, price, now))
			}
			prices = append(prices, geo+" "+product.SKU+" "+second[i].Prices[geo])
		}
	}
	expect := func(receiver string, got, want []string) {
		t.Helper()
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s has %d, want %d:\n%.2000s", receiver, len(got), len(want), strings.Join(got, "\n"))
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	expect("the webhook", describeAll(a.hooked), events)
	expect("the queue", describeAll(a.takeQueue(t)), events)
	expect("the Parquet files", describeAll(a.readFiles(t)), events)
	expect("PostgreSQL's history", a.query(t, `SELECT concat_ws(' ', event, geo, id, changes->'price'->'old', changes->'price'->'new') FROM trawl_history`), events)
	expect("PostgreSQL's products", a.query(t, `SELECT concat_ws(' ', geo, id, price) FROM product`), prices)
}

func describe(words ...string) string { return strings.Join(words, " ") }

func describeAll(events []shared.Event) (lines []string) {
	for _, e := range events {
		price := e.Changes["price"]
		lines = append(lines, describe(e.Kind, e.Record.Geo, e.Record.ID, string(price.Old), string(price.New)))
	}
	return lines
}

func (a *All) takeQueue(t *testing.T) []shared.Event {
	for {
		out, err := a.sqs.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: new(queueURL), MaxNumberOfMessages: 10, VisibilityTimeout: 3600})
		must(t, err)
		if len(out.Messages) == 0 {
			return a.queued
		}
		for _, m := range out.Messages {
			var e shared.Event
			must(t, json.Unmarshal([]byte(*m.Body), &e))
			a.queued = append(a.queued, e)
		}
	}
}

func (a *All) readFiles(t *testing.T) (events []shared.Event) {
	type row struct {
		Event   string `parquet:"event,optional"`
		Geo     string `parquet:"geo,optional"`
		ID      string `parquet:"id,optional"`
		Changes string `parquet:"changes,optional"`
	}
	listed, err := a.s3.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new(bucket), Prefix: new("prices/product/day=")})
	must(t, err)
	for _, file := range listed.Contents {
		object, err := a.s3.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new(bucket), Key: file.Key})
		must(t, err)
		data, err := io.ReadAll(object.Body)
		must(t, err)
		must(t, object.Body.Close())
		rows, err := parquet.Read[row](bytes.NewReader(data), int64(len(data)))
		must(t, err)
		for _, r := range rows {
			e := shared.Event{Kind: r.Event, Record: shared.Record{Geo: r.Geo, ID: r.ID}}
			must(t, json.Unmarshal([]byte(r.Changes), &e.Changes))
			events = append(events, e)
		}
	}
	return events
}

func (a *All) query(t *testing.T, sql string) []string {
	conn, err := pgx.Connect(t.Context(), a.Database)
	must(t, err)
	defer conn.Close(context.Background())
	rows, _ := conn.Query(t.Context(), sql)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return lines
}
