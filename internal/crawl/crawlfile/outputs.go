package crawlfile

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/crawl"
)

const (
	// maxOutputs keeps the outputs, which are delivered side by side, within one function's memory.
	maxOutputs = 20
	// defaultFileEvery keeps a busy crawl from writing a file a second.
	defaultFileEvery = time.Minute
	// maxEvery leaves most of the feed's 30 days for a receiver to be down in.
	maxEvery = 7 * day
)

var (
	outputKinds = []string{"webhook", "slack", "postgres", "files", "sqs", "sns", "kafka"}

	bucketPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	dsnPassword   = regexp.MustCompile(`://[^/]*:.*@|password=`)
)

// OutputSecrets returns the secrets that the crawl's outputs refer to, sorted, each once.
func OutputSecrets(c *crawl.Crawl) []string {
	var names []string
	for _, o := range c.Outputs {
		names = append(names, o.Address.Secret, o.Sign, o.SASL)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (r *reader) outputs(n *node) {
	for i, entry := range r.list(n) {
		o := r.output(r.section(entry, outputKeys))
		if slices.ContainsFunc(r.crawl.Outputs, func(other crawl.Output) bool { return other.Name == o.Name }) {
			r.fail(entry, "there is already an output named %q; give this one another name", o.Name)
		}
		if i == maxOutputs {
			r.fail(entry, "a crawl can have %d outputs; for more receivers, send to sns or kafka and let them subscribe", maxOutputs)
		}
		r.crawl.Outputs = append(r.crawl.Outputs, o)
	}
}

func (r *reader) output(n *node) crawl.Output {
	if n == nil {
		return crawl.Output{}
	}
	o := crawl.Output{
		Name: r.name(r.need(n, "name", "an output"), ""),
		Type: r.oneOf(n.get("type"), r.crawl.Types()...),
		When: r.text(n.get("when")),
	}
	kinds := slices.DeleteFunc(slices.Clone(outputKinds), func(kind string) bool { return !n.has(kind) })
	if len(kinds) != 1 {
		r.fail(n, "output %q needs exactly one of %s", o.Name, choices(outputKinds))
		return o
	}
	o.Kind = crawl.OutputKind(kinds[0])
	if when := n.get("when"); when != nil && when.kind == null {
		r.fail(when, "when is empty; give it a condition or remove it")
	}
	if o.When != "" && r.checkWhen != nil && r.err == nil {
		if err := r.checkWhen(o.When, r.crawl, o.Type); err != nil {
			r.fail(n.get("when"), "when: %v", err)
		}
	}
	if n.has("sign") && o.Kind != crawl.Webhook {
		r.fail(n.get("sign"), "sign goes only with webhook; remove it")
	}
	if n.has("format") && o.Kind != crawl.Files {
		r.fail(n.get("format"), "format goes only with files; remove it")
	}
	o.Sign = r.secretOnly(n.get("sign"))
	if o.Kind == crawl.Files {
		o.Format, o.Every = cmp.Or(r.oneOf(n.get("format"), crawl.Parquet, crawl.JSONL), crawl.Parquet), defaultFileEvery
	}
	o.Every = r.duration(n.get("every"), o.Every)
	if o.Every > maxEvery {
		r.fail(n.get("every"), "every must be at most 7d")
	}
	if o.Kind == crawl.Kafka {
		r.kafka(n.get("kafka")).Into(&o)
	} else {
		o.Address = r.address(n.get(kinds[0]), o.Kind)
	}
	return o
}

// secretOnly reads a value that may not be written into the file.
func (r *reader) secretOnly(n *node) string {
	if n.absent() {
		return ""
	}
	if !n.is(mapping) {
		r.fail(n, "%s must be {secret: env:NAME} or {secret: secretsmanager:NAME}; it says where the secret is kept, and never holds it", n.key)
		return ""
	}
	return r.value(n).Secret
}

// address never repeats the text, which may hold a token or a password.
func (r *reader) address(n *node, kind crawl.OutputKind) crawl.Value {
	if n.is(mapping) {
		return r.value(n)
	}
	text := r.text(n)
	if secretPattern.MatchString(text) {
		r.fail(n, "to read a secret, write %s: {secret: %s}", n.key, text)
	}
	if fault := AddressFault(kind, text); fault != "" {
		r.fail(n, "%s %s", n.key, fault)
	}
	if kind != crawl.Files && dsnPassword.MatchString(text) {
		r.warn(n, "the address of %s holds a password; keep it in a secret, and write %[1]s: {secret: env:NAME}", n.key)
	}
	if kind == crawl.Files && !strings.Contains(text, "://") && !filepath.IsAbs(text) {
		text, _ = filepath.Abs(besideFile(r.path)(text)) // It fails only without a working directory, and then so would writing.
	}
	return crawl.Value{Text: text}
}

// AddressFault says what an output's address must be, or nothing if it is in order.
func AddressFault(kind crawl.OutputKind, address string) string {
	switch kind {
	case crawl.Webhook, crawl.Slack:
		u, err := url.Parse(address)
		if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
			return "must be a URL that starts with https:// or http://"
		}
		if u.Port() != "" && !isPort(u.Port()) {
			return "must have a port from 1 to 65535"
		}
	case crawl.Postgres:
		if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") && !strings.Contains(address, "=") {
			return "must be an address such as postgres://USER@HOST:PORT/DATABASE"
		}
	case crawl.Files:
		bucket, prefix, onS3 := crawl.S3Folder(address)
		if onS3 && (!bucketPattern.MatchString(bucket) || strings.ContainsAny(prefix, "*?$")) || !onS3 && strings.Contains(address, "://") {
			return "must be a folder, or s3://BUCKET/FOLDER/ with no * ? or $"
		}
		if strings.HasPrefix(address, "~") {
			return "starts with ~, which only a shell understands; write the whole path"
		}
	case crawl.SQS:
		if _, ok := crawl.ParseQueueURL(address); !ok {
			return "must be a queue's URL, such as https://sqs.us-east-1.amazonaws.com/123456789012/prices"
		}
	case crawl.SNS:
		if _, ok := crawl.ParseTopicARN(address); !ok {
			return "must be a topic's ARN, such as arn:aws:sns:us-east-1:123456789012:prices"
		}
	case crawl.Kafka:
		for broker := range strings.SplitSeq(address, ",") {
			if host, port, err := net.SplitHostPort(strings.TrimSpace(broker)); err != nil || host == "" || !isPort(port) {
				return "must each be HOST:PORT, such as kafka.example:9092"
			}
		}
	}
	return ""
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
