package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// pollTime is how long silence is taken for an empty topic. The client would wait for a dead broker without a word.
	pollTime = 3 * time.Second
	// answerTime is how long a broker may take to describe the topic, and leaveTime to take the last commit.
	answerTime, leaveTime = 10 * time.Second, 3 * time.Second
	// sessionTime is how long the partitions of a killed worker go unread.
	sessionTime = 15 * time.Second
	commitEvery = time.Second
	// pollMessages and fetchBytes bound what is in hand. A single larger message is still fetched.
	pollMessages, fetchBytes = 500, 4 << 20
)

// kafkaError is a failure on Kafka's side. Its text may hold a secret.
type kafkaError struct{ error }

// read joins the group, and reads until something fails or ctx ends.
func (r *Reader) read(ctx context.Context) error {
	if err := r.checkPause(ctx); err != nil {
		return err
	}
	group, err := r.state.Topic.Group(ctx)
	if err != nil {
		return err
	}
	// The client outlives ctx for a moment, to commit and to hand its partitions over.
	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	var ownErr error
	err = r.sinks.WithKafka(ctx, r.state.Crawl.Intake, r.options(connected, group), func(client *kgo.Client) error {
		err := r.follow(ctx, client, group)
		time.AfterFunc(leaveTime, disconnect)
		if _, ok := errors.AsType[kafkaError](err); ok {
			return err
		}
		// Masking the state's own error would lose its type.
		ownErr = err
		return nil
	})
	return cmp.Or(ownErr, err)
}

func (r *Reader) options(ctx context.Context, group string) []kgo.Opt {
	return []kgo.Opt{
		kgo.WithContext(ctx), kgo.ConsumerGroup(group), kgo.SessionTimeout(sessionTime),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(fetchBytes),
		kgo.AutoCommitMarks(), kgo.AutoCommitInterval(commitEvery),
		kgo.AdjustFetchOffsetsFn(func(ctx context.Context, committed map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return committed, r.rewind(ctx, group, committed[r.state.Crawl.Intake.Name])
		}),
	}
}

// rewind takes each committed offset back to what the state holds, which is less if it has lost writes or was restored from a backup.
func (r *Reader) rewind(ctx context.Context, group string, committed map[int32]kgo.Offset) error {
	stored, err := r.state.Topic.Offsets(ctx, group)
	if err != nil {
		return err
	}
	for partition, offset := range committed {
		if next := stored[partition]; next < offset.EpochOffset().Offset {
			committed[partition] = kgo.NewOffset().At(next)
		}
	}
	return nil
}

// follow returns only with an error.
func (r *Reader) follow(ctx context.Context, client *kgo.Client, group string) error {
	// Joining first would hide a wrong address or topic behind the client's retries.
	if err := r.checkTopic(ctx, client); err != nil {
		return err
	}
	client.AddConsumeTopics(r.state.Crawl.Intake.Name)
	for {
		partitions, err := r.poll(ctx, client)
		if err != nil {
			return err
		}
		if err := cmp.Or(r.checkPause(ctx), r.state.Topic.CheckGroup(ctx, group)); err != nil {
			return err
		}
		if err := r.reportReading(ctx, group); err != nil {
			return err
		}
		for _, p := range partitions {
			if err := r.take(ctx, group, p); err != nil {
				return err
			}
			client.MarkCommitRecords(p.Records...)
		}
	}
}

// poll returns the partitions that have messages. If none has, it makes sure that this is not for a fault.
func (r *Reader) poll(ctx context.Context, client *kgo.Client) (partitions []kgo.FetchPartition, _ error) {
	brief, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	fetches := client.PollRecords(brief, pollMessages)
	for _, failure := range fetches.Errors() {
		// After a loss on the broker's side, the client goes back by itself.
		_, rewound := errors.AsType[*kgo.ErrDataLoss](failure.Err)
		if !rewound && !errors.Is(failure.Err, brief.Err()) {
			return nil, kafkaError{fmt.Errorf("cannot read it: %s", failure.Err.Error())}
		}
	}
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) > 0 {
			partitions = append(partitions, p.FetchPartition)
		}
	})
	if len(partitions) == 0 {
		return nil, r.checkTopic(ctx, client)
	}
	return partitions, nil
}

// checkTopic asks a broker whether the topic exists, and every partition has a leader.
func (r *Reader) checkTopic(ctx context.Context, client *kgo.Client) error {
	brief, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &r.state.Crawl.Intake.Name}}
	var response *kmsg.MetadataResponse
	// A request would retry an unreachable broker until the time is up, and then not say why.
	err := client.Ping(brief)
	if err == nil {
		response, err = request.RequestWith(brief, client)
	}
	if err != nil {
		return kafkaError{fmt.Errorf("cannot reach Kafka (%s); check brokers, tls and sasl", cause(err))}
	}
	for _, t := range response.Topics {
		if refusal := kerr.TypedErrorForCode(t.ErrorCode); refusal != nil {
			return kafkaError{fmt.Errorf("the broker answers %s; create the topic, and let this user read it", refusal.Message)}
		}
		for _, p := range t.Partitions {
			if p.Leader < 0 {
				return kafkaError{fmt.Errorf("partition %d has no leader; see the brokers' logs", p.Partition)}
			}
		}
	}
	return nil
}

// cause leaves out a network error's addresses. They differ between attempts, which would make each a new warning.
func cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Sprintf("no answer within %s", answerTime)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err.Error()
	}
	return err.Error()
}
