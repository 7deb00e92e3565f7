package sink

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"trawl/internal/crawl"
	"trawl/internal/stage/deliver"
	"trawl/shared"
)

// kafkaLogin is the JSON in a kafka output's sasl secret.
type kafkaLogin struct{ Username, Password, Mechanism string }

// mechanism returns nil for a login that cannot be used.
func (l kafkaLogin) mechanism() sasl.Mechanism {
	if l.Username == "" {
		return nil
	}
	switch strings.ToLower(l.Mechanism) {
	case "plain", "":
		return plain.Auth{User: l.Username, Pass: l.Password}.AsMechanism()
	case "scram-sha-256":
		return scram.Auth{User: l.Username, Pass: l.Password}.AsSha256Mechanism()
	case "scram-sha-512":
		return scram.Auth{User: l.Username, Pass: l.Password}.AsSha512Mechanism()
	}
	return nil
}

// kafka connects for one request, and waits until every replica in sync has the events.
func (s *Sinks) kafka(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	client, err := s.kafkaClient(r)
	if err != nil {
		return deliver.Receipt{}, err
	}
	defer client.Close()
	// The client does not give up on a request that is in flight until it is closed.
	defer context.AfterFunc(ctx, client.Close)()
	// Producing would retry an unreachable broker until the time is up, and then not say why.
	if err := client.Ping(ctx); err != nil {
		return deliver.Receipt{}, fmt.Errorf("cannot reach Kafka: %w; check brokers, tls and sasl", err)
	}
	records := make([]*kgo.Record, len(events))
	for i, e := range events {
		body, err := encode(e)
		if err != nil {
			return deliver.Receipt{}, err
		}
		records[i] = &kgo.Record{Key: []byte(recordKey(e)), Value: body}
	}
	taken := len(records)
	for _, result := range client.ProduceSync(ctx, records...) {
		if result.Err == nil {
			continue
		}
		if i := slices.Index(records, result.Record); i < taken {
			taken, err = i, result.Err
		}
	}
	if taken == 0 {
		refused := errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.InvalidRecord) || errors.Is(err, kerr.RecordListTooLarge)
		return deliver.Receipt{}, &deliver.Error{Refused: refused, Message: fmt.Sprintf("Kafka topic %s: %v", r.Topic, err)}
	}
	return deliver.Receipt{Taken: taken, Answer: fmt.Sprintf("Kafka stored it in partition %d of %s", records[0].Partition, r.Topic)}, nil
}

// WithKafka lends use a client of a topic's brokers, which are reached as those of an output are. It masks the secrets in any error.
func (s *Sinks) WithKafka(ctx context.Context, t *crawl.KafkaTopic, options []kgo.Opt, use func(*kgo.Client) error) error {
	var o crawl.Output
	t.Into(&o)
	return s.call(ctx, &o, func(r *receiver) error {
		client, err := s.kafkaClient(r, options...)
		if err != nil {
			return err
		}
		defer client.Close()
		return use(client)
	})
}

func (s *Sinks) kafkaClient(r *receiver, more ...kgo.Opt) (*kgo.Client, error) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := s.dial(ctx, network, address)
		if err != nil || !r.TLS {
			return conn, err
		}
		hostname, _, _ := net.SplitHostPort(address)
		return tls.Client(conn, &tls.Config{ServerName: hostname, MinVersion: tls.VersionTLS12}), nil
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(strings.ReplaceAll(r.address, " ", ""), ",")...), kgo.DefaultProduceTopic(r.Topic),
		kgo.ClientID("trawl"), kgo.Dialer(dial), kgo.UnknownTopicRetries(1), kgo.DisableClientMetrics(),
	}
	if r.SASL != "" {
		options = append(options, kgo.SASL(r.login.mechanism()))
	}
	return kgo.NewClient(append(options, more...)...)
}
