package crawlfile

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"trawl/internal/crawl"
)

func TestOutputsGetTheirDefaultsAndAFolderIsBesideTheFile(t *testing.T) {
	dir := t.TempDir()
	c, err := new(Loader).Parse(filepath.Join(dir, "c.yaml"), []byte(smallest+`outputs:
  - {name: lake, files: lake}
  - {name: stream, kafka: {brokers: ['a.example:9092', 'b.example:9092'], topic: prices, tls: true, sasl: {secret: env:LOGIN}}}`))
	if err != nil {
		t.Fatal(err)
	}
	want := []crawl.Output{
		{Name: "lake", Kind: crawl.Files, Address: crawl.Value{Text: filepath.Join(dir, "lake")}, Format: crawl.Parquet, Every: time.Minute},
		{Name: "stream", Kind: crawl.Kafka, Address: crawl.Value{Text: "a.example:9092,b.example:9092"}, Topic: "prices", TLS: true, SASL: "env:LOGIN"},
	}
	if d := diff(want, c.Outputs); d != "" {
		t.Error(d)
	}
}

func TestFaultyOutputsAreRefusedWithTheirLineAndWithoutTheirSecrets(t *testing.T) {
	for output, want := range map[string]string{
		"{files: b}":                                              `needs a value for "name"`,
		"{name: a, files: b}":                                     `already an output named "a"`,
		"{name: b}":                                               "needs exactly one of webhook",
		"{name: b, files: b, sns: b}":                             "needs exactly one of webhook",
		"{name: b, webhok: b}":                                    `did you mean "webhook"`,
		"{name: b, files: b, type: pge}":                          `did you mean "page"`,
		"{name: b, files: b, when: }":                             "when is empty",
		"{name: b, files: 'gs://b'}":                              "must be a folder, or s3://",
		"{name: b, files: 's3://lake/*'}":                         "with no * ? or $",
		"{name: b, webhook: hooks.example/hunter2}":               "must be a URL",
		"{name: b, slack: 'env:SLACK'}":                           "write slack: {secret: env:SLACK}",
		"{name: b, webhook: 'https://a.example/', sign: hunter2}": "sign must be {secret: env:NAME}",
		"{name: b, webhook: 'https://a.example/', format: jsonl}": "format goes only with files",
		"{name: b, sqs: 'arn:aws:sqs:us-east-1:123456789012:q'}":  "must be a queue's URL",
		"{name: b, sns: 'arn:aws:sns:us-east-1:123456789012:*'}":  "must be a topic's ARN",
		"{name: b, webhook: 'https://a.example:99999/'}":          "port from 1 to 65535",
		"{name: b, kafka: {brokers: [a.example], topic: t}}":      "must each be HOST:PORT",
		"{name: b, kafka: {brokers: ['a.example:1']}}":            `needs a value for "topic"`,
		"{name: b, kafka: a.example}":                             "must be a mapping",
	} {
		_, err := new(Loader).Parse("c.yaml", []byte("name: a\nseeds: [a.example]\noutputs:\n- {name: a, files: a}\n- "+output))
		if err == nil || !strings.HasPrefix(err.Error(), "c.yaml:5: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", output, err, want)
		}
	}
}

func TestIntakeTakesKafkasSettingsAndStandsInForSeeds(t *testing.T) {
	const kafka = "kafka: {brokers: {secret: env:BROKERS}, topic: urls, tls: true}"
	c, err := new(Loader).Parse("c.yaml", []byte("name: a\nscope: {hosts: [a.example]}\nintake: {"+kafka+"}"))
	if err != nil {
		t.Fatal(err)
	}
	if d := diff(&crawl.KafkaTopic{Brokers: crawl.Value{Secret: "env:BROKERS"}, Name: "urls", TLS: true}, c.Intake); d != "" {
		t.Error(d)
	}
	for text, want := range map[string]string{
		"intake: {" + kafka + "}": "name the hosts under scope.hosts",
		"intake: {}":              `needs a value for "kafka"`,
		"intake: {kafka: }":       `needs a value for "kafka"`,
		"intake: {kafak: {}}":     `did you mean "kafka"`,
		"intake: {kafka: {brokers: [a.example], topic: t}}":          "must each be HOST:PORT",
		"intake: {" + kafka + "}\noutputs: {name: o, " + kafka + "}": "a topic of its own",
	} {
		if _, err := new(Loader).Parse("c.yaml", []byte("name: a\n"+text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
