package sink

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/crawl"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/table"
	"trawl/internal/stage/deliver"
	"trawl/shared"
)

const (
	// One call takes ten messages. Its size limit is also that of a single message, less room for the attributes.
	callMessages = 10
	sqsBytes     = 1<<20 - 4<<10
	snsBytes     = 256<<10 - 4<<10
	// sendMessages is how many go over one client's connection, in calls one after another.
	sendMessages   = 100
	attemptTimeout = 5 * time.Second
)

// message is an event as SQS and SNS take it.
type message struct {
	// id is its place in the call.
	id, body *string
	// attributes let a subscription filter without reading the body.
	attributes map[string]string
	// group and deduplication are nil unless the queue or topic is FIFO.
	group, deduplication *string
}

// entryFailure is a message that a call did not take.
type entryFailure struct {
	id, code, detail *string
	senderFault      bool
}

func (s *Sinks) sqs(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	queue, _ := crawl.ParseQueueURL(r.address)
	config, err := s.awsIn(ctx, queue.Region)
	if err != nil {
		return deliver.Receipt{}, err
	}
	client := sqs.NewFromConfig(config)
	return sendInCalls(queue, events, sqsBytes, func(messages []message) (failures []entryFailure, _ error) {
		in := &sqs.SendMessageBatchInput{QueueUrl: &r.address}
		for _, m := range messages {
			attributes := map[string]sqstypes.MessageAttributeValue{}
			for name, value := range m.attributes {
				attributes[name] = sqstypes.MessageAttributeValue{DataType: new("String"), StringValue: &value}
			}
			in.Entries = append(in.Entries, sqstypes.SendMessageBatchRequestEntry{
				Id: m.id, MessageBody: m.body, MessageAttributes: attributes, MessageGroupId: m.group, MessageDeduplicationId: m.deduplication,
			})
		}
		out, err := client.SendMessageBatch(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, f := range out.Failed {
			failures = append(failures, entryFailure{f.Id, f.Code, f.Message, f.SenderFault})
		}
		return failures, nil
	})
}

func (s *Sinks) sns(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	topic, _ := crawl.ParseTopicARN(r.address)
	config, err := s.awsIn(ctx, topic.Region)
	if err != nil {
		return deliver.Receipt{}, err
	}
	client := sns.NewFromConfig(config)
	return sendInCalls(topic, events, snsBytes, func(messages []message) (failures []entryFailure, _ error) {
		in := &sns.PublishBatchInput{TopicArn: &r.address}
		for _, m := range messages {
			attributes := map[string]snstypes.MessageAttributeValue{}
			for name, value := range m.attributes {
				attributes[name] = snstypes.MessageAttributeValue{DataType: new("String"), StringValue: &value}
			}
			in.PublishBatchRequestEntries = append(in.PublishBatchRequestEntries, snstypes.PublishBatchRequestEntry{
				Id: m.id, Message: m.body, MessageAttributes: attributes, MessageGroupId: m.group, MessageDeduplicationId: m.deduplication,
			})
		}
		out, err := client.PublishBatch(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, f := range out.Failed {
			failures = append(failures, entryFailure{f.Id, f.Code, f.Message, f.SenderFault})
		}
		return failures, nil
	})
}

// awsIn returns the settings for a region, or for the default one if it is empty. Requests go to
// AWS's own endpoint there, and never to a host that the address names.
func (s *Sinks) awsIn(ctx context.Context, region string) (aws.Config, error) {
	config, err := s.config.AWS(ctx)
	config.Region = cmp.Or(region, config.Region)
	return awsconf.Tune(config, attemptTimeout), err
}

// sendInCalls sends events until one fails. If some went first it reports those, and the failure comes again with the next Send.
func sendInCalls(to crawl.AWSResource, events []shared.Event, maxBytes int, call func([]message) ([]entryFailure, error)) (deliver.Receipt, error) {
	receipt := deliver.Receipt{Answer: to.Name + " took the message"}
	for receipt.Taken < min(len(events), sendMessages) {
		taken, err := sendOneCall(to, events[receipt.Taken:], maxBytes, call)
		receipt.Taken += taken
		if err != nil && receipt.Taken == 0 {
			return receipt, err
		}
		if err != nil {
			break
		}
	}
	return receipt, nil //nolint:nilerr // The failure comes again with the next Send.
}

// sendOneCall returns how many events from the front were taken. Messages fail one by one within a call that succeeds.
func sendOneCall(to crawl.AWSResource, events []shared.Event, maxBytes int, call func([]message) ([]entryFailure, error)) (taken int, _ error) {
	bodies, err := encodeFront(events, callMessages, maxBytes)
	if err != nil {
		return 0, err
	}
	if len(bodies[0]) > maxBytes {
		return 0, &deliver.Error{Refused: true, Message: fmt.Sprintf("the event has %d KB, and %s takes %d", len(bodies[0])>>10, to.Name, maxBytes>>10)}
	}
	// SQS refuses these two characters, which JSON can spell another way.
	escape := strings.NewReplacer("\uFFFE", `\ufffe`, "\uFFFF", `\uffff`)
	messages := make([]message, len(bodies))
	for i, body := range bodies {
		e := events[i]
		messages[i] = message{
			id: new(strconv.Itoa(i)), body: new(escape.Replace(string(body))),
			attributes: map[string]string{"event": e.Kind, "crawl": e.Crawl, "type": e.Record.Type, "geo": e.Record.Geo},
		}
		if to.FIFO() {
			messages[i].group, messages[i].deduplication = new(table.Digest(recordKey(e))), &e.ID
		}
	}
	failures, err := call(messages)
	if err != nil {
		return 0, fmt.Errorf("send to %s: %w", to.Name, awsconf.Explain(err))
	}
	taken = len(messages)
	for _, f := range failures {
		i, _ := strconv.Atoi(aws.ToString(f.id))
		if code := aws.ToString(f.code); i < taken {
			taken = i
			// A missing right to an encryption key is the sender's fault too, but no fault of the event.
			err = &deliver.Error{
				Refused: f.senderFault && strings.HasPrefix(code, "Invalid"),
				Message: fmt.Sprintf("%s answered %s: %s", to.Name, code, aws.ToString(f.detail)),
			}
		}
	}
	return taken, err
}
