package crawl

import (
	"regexp"
	"strings"
	"time"
)

// OutputKind is the kind of place that an output delivers to. It is also the key that holds its address.
type OutputKind string

// The kinds of output.
const (
	Webhook  OutputKind = "webhook"
	Slack    OutputKind = "slack"
	Postgres OutputKind = "postgres"
	Files    OutputKind = "files"
	SQS      OutputKind = "sqs"
	SNS      OutputKind = "sns"
	Kafka    OutputKind = "kafka"
)

// The formats of a files output, which are also its files' extensions.
const (
	Parquet = "parquet"
	JSONL   = "jsonl"
)

// Output is a place that the crawl's changes are delivered to.
type Output struct {
	Name string
	Kind OutputKind
	// Type is the record type to deliver, or empty for all.
	Type string
	// When is a condition on events, or empty for every event.
	When string
	// Address is a URL, an ARN, a folder, or Kafka's brokers with commas between them.
	Address Value
	// Every is how long changes gather between two deliveries. Zero delivers them as they come.
	Every time.Duration

	// Sign names the secret that signs a webhook's requests, or is empty.
	Sign string
	// Format is that of a files output.
	Format string
	// Topic, TLS and SASL are Kafka's. SASL names a secret with the login, or is empty.
	Topic, SASL string
	TLS         bool
}

// KafkaTopic is a topic, and how to reach it.
type KafkaTopic struct {
	// Brokers has commas between them.
	Brokers Value
	// SASL names a secret with the login, or is empty.
	Name, SASL string
	TLS        bool
}

// Into makes an output go to the topic.
func (t *KafkaTopic) Into(o *Output) {
	o.Kind, o.Address, o.Topic, o.SASL, o.TLS = Kafka, t.Brokers, t.Name, t.SASL, t.TLS
}

// CopiesRecords reports whether the output starts with the records that exist, and not only with later changes.
func (o *Output) CopiesRecords() bool { return o.Kind == Postgres || o.Kind == Files }

// S3Folder splits an address such as s3://lake/prices. The prefix is empty or ends in a slash.
func S3Folder(address string) (bucket, prefix string, ok bool) {
	path, ok := strings.CutPrefix(address, "s3://")
	bucket, prefix, _ = strings.Cut(path, "/")
	prefix = strings.Trim(prefix, "/")
	if prefix != "" {
		prefix += "/"
	}
	return bucket, prefix, ok
}

// AWSResource is a queue or a topic. Region is empty where the address names none, as an emulator's does not.
type AWSResource struct{ Region, Account, Name string }

// FIFO reports whether the queue or topic keeps its messages in order.
func (r AWSResource) FIFO() bool { return strings.HasSuffix(r.Name, ".fifo") }

var (
	queueURL = regexp.MustCompile(`^https?://(?:sqs\.([a-z]+(?:-[a-z]+)+-\d+)\.)?[^/@\s]+/(\d{12})/([\w-]{1,80}(?:\.fifo)?)/?$`)
	topicARN = regexp.MustCompile(`^arn:[a-z-]+:sns:([a-z0-9-]+):(\d{12}):([\w-]{1,256}(?:\.fifo)?)$`)
)

// ParseQueueURL reads the address of an sqs output.
func ParseQueueURL(address string) (AWSResource, bool) { return parseResource(queueURL, address) }

// ParseTopicARN reads the address of an sns output.
func ParseTopicARN(address string) (AWSResource, bool) { return parseResource(topicARN, address) }

func parseResource(pattern *regexp.Regexp, address string) (AWSResource, bool) {
	m := pattern.FindStringSubmatch(address)
	if m == nil {
		return AWSResource{}, false
	}
	return AWSResource{Region: m[1], Account: m[2], Name: m[3]}, true
}
