// Package sink speaks to the receivers of a crawl's outputs, with a file for each kind. It makes
// single requests and sorts their failures. Order, retries and progress belong to stage/deliver.
package sink

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/secrets"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/deliver"
	"trawl/internal/web/download"
	"trawl/internal/web/redact"
	"trawl/shared"
)

// maxMessage bounds an error, which may quote the receiver and is stored with the output's progress.
const maxMessage = 400

// Config is what the sinks of one crawl need.
type Config struct {
	Crawl   *crawl.Crawl
	Secrets secrets.Source
	// PrivateHosts lets receivers have private addresses beyond those of scope.allow_networks.
	PrivateHosts bool
	// RuntimeAPI is the address of Lambda's runtime API, or empty.
	RuntimeAPI string
	// AWS is called only for outputs to S3, SQS and SNS.
	AWS func(context.Context) (aws.Config, error)
}

// Sinks implements deliver.Sinks.
type Sinks struct {
	config Config
	guard  download.Guard
	http   *download.Client
}

// New makes no request.
func New(config Config) (*Sinks, error) {
	guard := download.Guard{
		// These clients go only where an output says, so each of their hosts is one that the crawl file names.
		Named: func(string) bool { return config.PrivateHosts },
		Allow: config.Crawl.Scope.AllowNetworks, RuntimeAPI: config.RuntimeAPI,
	}
	client, err := download.New(download.Options{Guard: guard})
	return &Sinks{config: config, guard: guard, http: client}, err
}

// receiver is an output with its secrets read.
type receiver struct {
	*crawl.Output
	address, signingKey string
	login               kafkaLogin
}

// Check reads an output's secrets, and reports one that is missing or of no use.
func (s *Sinks) Check(ctx context.Context, o *crawl.Output) error {
	return s.call(ctx, o, func(r *receiver) error {
		_, err := decodeKey(r)
		return err
	})
}

// Send implements deliver.Sinks.
func (s *Sinks) Send(ctx context.Context, o *crawl.Output, events []shared.Event) (receipt deliver.Receipt, err error) {
	send := map[crawl.OutputKind]func(context.Context, *receiver, []shared.Event) (deliver.Receipt, error){
		crawl.Webhook: s.webhook, crawl.Postgres: s.postgres, crawl.Files: s.files, crawl.SQS: s.sqs, crawl.SNS: s.sns, crawl.Kafka: s.kafka,
	}[o.Kind]
	err = s.call(ctx, o, func(r *receiver) (err error) {
		receipt, err = send(ctx, r, events)
		receipt.Answer = r.printable(receipt.Answer)
		return err
	})
	return receipt, err
}

// testKind is the kind of the event that Test sends. No other event has it.
const testKind = "test"

// Test sends a marked sample event to an output, and says what answered.
func (s *Sinks) Test(ctx context.Context, o *crawl.Output) (answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, deliver.RequestTime)
	defer cancel()
	if o.Kind == crawl.Slack {
		return "Slack took the message", s.Post(ctx, o, fmt.Sprintf("This is a test of trawl's output %s for the crawl %s.", o.Name, s.config.Crawl.Name))
	}
	now, shard := stamp.Now().String(), s.config.Crawl.Shards[0]
	receipt, err := s.Send(ctx, o, []shared.Event{{
		ID: "test-" + rand.Text(), Kind: testKind, Crawl: s.config.Crawl.Name,
		Record: shared.Record{
			Type: s.types(o)[0], ID: "trawl-test", Geo: shard.Geo, Pool: shard.Pool, State: shared.Live, Version: 2, URL: "https://shop.example/test",
			FirstSeen: now, LastSeen: now, LastChanged: now, Fields: json.RawMessage(`{"price":9.90}`),
		},
		Changes: map[string]shared.Change{"price": {Old: json.RawMessage("10.50"), New: json.RawMessage("9.90")}},
	}})
	return receipt.Answer, err
}

func (s *Sinks) types(o *crawl.Output) []string {
	if o.Type != "" {
		return []string{o.Type}
	}
	return s.config.Crawl.Types()
}

// call reads an output's secrets, uses them, and masks them in any error. They are
// read for each request, so that a rotated secret is picked up.
func (s *Sinks) call(ctx context.Context, o *crawl.Output, use func(*receiver) error) error {
	r := &receiver{Output: o, address: o.Address.Text}
	err := s.readSecrets(ctx, r)
	if err == nil {
		err = use(r)
	}
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*deliver.Error](err)
	if !ok {
		failure = &deliver.Error{Message: err.Error()}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		failure.Message = fmt.Sprintf("the receiver did not answer within %s", deliver.RequestTime)
	}
	failure.Message = r.printable(failure.Message)
	return failure
}

func (s *Sinks) readSecrets(ctx context.Context, r *receiver) error {
	var login string
	for _, secret := range []struct {
		name string
		into *string
	}{{r.Address.Secret, &r.address}, {r.Sign, &r.signingKey}, {r.SASL, &login}} {
		if secret.name == "" {
			continue
		}
		text, err := s.config.Secrets.Get(ctx, secret.name)
		if err != nil {
			return err
		}
		*secret.into = strings.TrimSpace(text)
	}
	if fault := crawlfile.AddressFault(r.Kind, r.address); fault != "" {
		return fmt.Errorf("the text of secret %s %s", r.Address.Secret, fault)
	}
	if r.SASL != "" && (json.Unmarshal([]byte(login), &r.login) != nil || r.login.mechanism() == nil) {
		return fmt.Errorf(`secret %s must be JSON such as {"username": "…", "password": "…", "mechanism": "scram-sha-512"}; `+
			"the other mechanisms are plain and scram-sha-256", r.SASL)
	}
	return nil
}

// printable masks the receiver's secrets in a text, and makes it one short line.
func (r *receiver) printable(text string) string {
	hidden := []string{r.signingKey, strings.TrimPrefix(r.signingKey, keyPrefix), r.login.Password}
	if r.Address.Secret != "" {
		hidden = append(hidden, r.address)
	}
	if r.Address.Secret != "" && r.Kind == crawl.Kafka {
		// An error names one broker, or only its host.
		for broker := range strings.SplitSeq(r.address, ",") {
			host, _, _ := net.SplitHostPort(strings.TrimSpace(broker))
			hidden = append(hidden, strings.TrimSpace(broker), host)
		}
	}
	if u, err := url.Parse(r.address); err == nil {
		password, _ := u.User.Password()
		hidden = append(hidden, password, basicCredentials(u))
		if r.Address.Secret != "" && (r.Kind == crawl.Webhook || r.Kind == crawl.Slack) {
			// A receiver may repeat any part of its URL, and any part may be the token.
			hidden = append(hidden, u.Path, u.RawQuery)
			hidden = append(hidden, strings.FieldsFunc(u.Path+"?"+u.RawQuery, func(c rune) bool { return strings.ContainsRune("/?&=", c) })...)
		}
	}
	text = strings.Join(strings.FieldsFunc(redact.New(hidden...).String(text), func(c rune) bool { return !unicode.IsGraphic(c) || c == ' ' }), " ")
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}

// dial opens a connection that is not HTTP's, behind the address guard.
func (s *Sinks) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if network == "unix" && s.config.PrivateHosts {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	hostname, _, _ := net.SplitHostPort(address)
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		addr, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return s.guard.Check(hostname, addr)
	}}
	return dialer.DialContext(ctx, network, address)
}

// encode spells an event as `trawl changes --json` does.
func encode(e shared.Event) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return bytes.TrimSpace(out.Bytes()), err
}

// encodeFront encodes as many events from the front as fit in a count and a size. The first is always among them.
func encodeFront(events []shared.Event, maxCount, maxBytes int) ([][]byte, error) {
	var bodies [][]byte
	total := 0
	for _, e := range events[:min(len(events), maxCount)] {
		body, err := encode(e)
		if err != nil {
			return nil, err
		}
		total += len(body) + 1
		if total > maxBytes && len(bodies) > 0 {
			break
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

// recordKey is the same for all events of one record, so that a queue or a partition keeps them in order.
func recordKey(e shared.Event) string {
	return strings.Join([]string{e.Crawl, e.Record.Type, e.Record.Geo, e.Record.Pool, e.Record.ID}, "/")
}
