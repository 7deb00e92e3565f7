package sink

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"trawl/internal/ops/export"
	"trawl/internal/testing/emulator"
	"trawl/shared"
)

func TestKafkaGetsEachEventUnderItsRecordsKey(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(3, "prices"), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ann", "pass-word"))
	must(t, err)
	defer cluster.Close()
	secrets := vault{
		"env:BROKERS": strings.Join(cluster.ListenAddrs(), ", "),
		"env:LOGIN":   `{"username": "ann", "password": "pass-word", "mechanism": "SCRAM-SHA-512"}`,
	}
	const output = "kafka: {brokers: {secret: env:BROKERS}, topic: %s, sasl: {secret: env:LOGIN}}"
	r := newRig(t, secrets, output, "prices")
	r.takes(30, drops(30, "")...)

	consumer, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("prices"),
		kgo.SASL(scram.Auth{User: "ann", Pass: "pass-word"}.AsSha512Mechanism()))
	must(t, err)
	defer consumer.Close()
	for seen := map[string]bool{}; len(seen) < 30; {
		for _, record := range consumer.PollFetches(t.Context()).Records() {
			var e shared.Event
			must(t, json.Unmarshal(record.Value, &e))
			if seen[e.ID] || string(record.Key) != "shop/product/de/default/"+e.Record.ID || string(e.Changes["price"].Old) != "10.50" {
				t.Fatalf("%s: %s", record.Key, record.Value)
			}
			seen[e.ID] = true
		}
	}

	r.fails("MESSAGE_TOO_LARGE", true, drop(0, strings.Repeat(rand.Text(), 50_000)))
	newRig(t, secrets, output, "missing").fails("UNKNOWN_TOPIC", false, drop(0, ""))
	secrets["env:LOGIN"] = strings.Replace(secrets["env:LOGIN"], "pass-word", "wrong-word", 1)
	r.fails("check brokers, tls and sasl", false, drop(0, ""))
}

func TestQueuesAndTopicsGetAMessageAnEvent(t *testing.T) {
	t.Parallel()
	secrets := vault{"aws": emulator.Moto(t)}
	// The outputs must find this region in their addresses.
	config := emulator.Config(secrets["aws"], "eu-central-1")
	queues, topics := sqs.NewFromConfig(config), sns.NewFromConfig(config)
	const url = "https://sqs.eu-central-1.amazonaws.com/123456789012/"
	for name, attributes := range map[string]map[string]string{"prices.fifo": {"FifoQueue": "true"}, "subscriber": nil} {
		_, err := queues.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
		must(t, err)
	}
	topic, err := topics.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new("prices")})
	must(t, err)
	_, err = topics.Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new("arn:aws:sqs:eu-central-1:123456789012:subscriber"),
		Attributes: map[string]string{"RawMessageDelivery": "true", "FilterPolicy": `{"event": ["changed"]}`},
	})
	must(t, err)

	tooLarge := drop(99, strings.Repeat("x", 1<<20))
	for queue, r := range map[string]*rig{
		"prices.fifo": newRig(t, secrets, "sqs: '%s'", url+"prices.fifo"), "subscriber": newRig(t, secrets, "sns: '%s'", *topic.TopicArn),
	} {
		r.takes(15, append(drops(15, "\uFFFF"), tooLarge)...)
		r.fails("the event has 1024 KB", true, tooLarge)
		var bodies []string
		for range 3 {
			out, err := queues.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: new(url + queue), MaxNumberOfMessages: 10})
			must(t, err)
			for _, m := range out.Messages {
				bodies = append(bodies, *m.Body)
			}
		}
		if len(bodies) != 15 || !strings.Contains(bodies[0], `"note":"\uffff"`) {
			t.Errorf("%s holds %q", queue, bodies)
		}
	}
	newRig(t, secrets, "sqs: '%s'", url+"missing").fails("send to missing", false, drop(0, ""))
}

func TestPostgresKeepsTheLatestVersionAndEachEventOnce(t *testing.T) {
	t.Parallel()
	secrets := vault{"env:DB": emulator.Postgres(t)}
	conn, err := pgx.Connect(t.Context(), secrets["env:DB"])
	must(t, err)
	defer conn.Close(t.Context())
	expect := func(query string, want ...string) {
		t.Helper()
		rows, _ := conn.Query(t.Context(), query)
		if got, err := pgx.CollectRows(rows, pgx.RowTo[string]); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v; want %q", query, got, err, want)
		}
	}
	r := newRig(t, secrets, "postgres: {secret: env:DB}, when: 'new.price < 10'")
	second, first := drop(0, "nul\x00"), drop(0, "")
	first.ID, first.Kind, first.Record.Version, first.Record.Fields = "first", shared.New, 1, []byte(`{"price":10.50}`)
	r.takes(1, second)
	r.takes(2, second, first)
	_, err = r.sinks.Test(t.Context(), r.output)
	must(t, err)
	expect("SELECT id || ' ' || price FROM product", "S0 9.90")
	expect("SELECT event || ' ' || (fields->>'price') FROM trawl_history ORDER BY version, event", "new 10.50", "changed 9.90", "test 9.90")

	seen := []shared.Record{second.Record, drop(1, "").Record}
	seen[0].LastSeen, seen[0].State = "2026-12-09T06:00:00.000Z", shared.Stale
	must(t, r.sinks.Refresh(t.Context(), r.output, seen))
	expect("SELECT id || ' ' || state || ' ' || extract(day FROM last_seen AT TIME ZONE 'UTC') FROM product", "S0 stale 9")
	r.output.When = ""
	must(t, r.sinks.Refresh(t.Context(), r.output, seen))
	expect("SELECT id FROM product ORDER BY id", "S0", "S1")

	_, err = conn.Exec(t.Context(), "ALTER TABLE product ADD CHECK (id <> 'S7')")
	must(t, err)
	r.fails("check constraint", true, drop(7, ""))

	// The daily refresh meets the refused record again, and still brings the others up to date.
	seen[0].LastSeen, seen[0].State = "2026-12-10T06:00:00.000Z", shared.Live
	must(t, r.sinks.Refresh(t.Context(), r.output, append(seen, drop(7, "").Record)))
	expect("SELECT id || ' ' || state FROM product WHERE id <> 'S1'", "S0 live")
}

func TestFilesArePartitionedMatchTheirGlueColumnsAndARetryAddsNone(t *testing.T) {
	dir := t.TempDir()
	events := drops(3, "")
	events[2].Record.LastChanged = "2026-12-02T00:00:00.000Z"
	r := newRig(t, nil, "files: '%s'", dir)
	r.takes(3, events...)
	r.takes(3, events...)
	files, _ := filepath.Glob(dir + "/*/*/*")
	if len(files) != 2 || !strings.HasPrefix(files[1], dir+"/product/day=2026-12-02/") {
		t.Fatalf("files: %v", files)
	}
	data, err := os.ReadFile(files[0])
	must(t, err)
	file, err := parquet.OpenFile(strings.NewReader(string(data)), int64(len(data)))
	must(t, err)
	declared := export.HiveColumns(r.output.Format, r.sinks.config.Crawl.Fields("product"))
	same := func(f parquet.Field, c export.HiveColumn) bool { return f.Name() == c.Name }
	if file.NumRows() != 2 || !slices.EqualFunc(file.Schema().Fields(), declared, same) || !slices.Contains(declared, export.HiveColumn{Name: "field_event", Type: "string"}) {
		t.Errorf("%d rows of %v, declared as %v", file.NumRows(), file.Schema(), declared)
	}
}
