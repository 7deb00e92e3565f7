package lambdas

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/testing/emulator"
)

// Source is an event source mapping that reports partial batch failures.
type Source struct {
	Function           string
	QueueURL, QueueARN string
	BatchSize          int
	Concurrency        int
	// Twice delivers each batch to two instances at once, as SQS may.
	Twice bool
}

// maxEventBytes is the most that Lambda passes to one invocation.
const maxEventBytes = 6 << 20

// Pump feeds the functions from their queues until Close. A message that fails is
// left to the queue, which shows it again or moves it to its dead-letter queue.
func (r *Region) Pump() {
	for _, source := range r.deployment.Sources {
		caller := Caller{Function: source.Function, Region: r.deployment.Region, EventSource: true}
		p := pump{r, source, sqs.NewFromConfig(emulator.Config(r.gateway.Endpoint(caller), r.deployment.Region))}
		r.background.Go(p.run)
	}
}

type pump struct {
	*Region
	source Source
	client *sqs.Client
}

func (p pump) run() {
	slots := make(chan struct{}, p.source.Concurrency)
	for p.ctx.Err() == nil {
		slots <- struct{}{}
		sent := p.gateway.nextSend()
		received, err := p.client.ReceiveMessage(p.ctx, &sqs.ReceiveMessageInput{
			QueueUrl:                    &p.source.QueueURL,
			MaxNumberOfMessages:         int32(p.source.BatchSize),
			MessageAttributeNames:       []string{"All"},
			MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
		})
		if err != nil || len(received.Messages) == 0 {
			p.report(err)
			<-slots
			p.wait(time.Second, sent)
			continue
		}
		p.background.Go(func() {
			for _, batch := range p.batches(received.Messages) {
				p.report(p.deliver(batch))
			}
			<-slots
		})
	}
}

func (p pump) batches(messages []types.Message) [][]events.SQSMessage {
	var batches [][]events.SQSMessage
	room := 0
	for _, m := range messages {
		record := events.SQSMessage{
			MessageId: aws.ToString(m.MessageId), ReceiptHandle: aws.ToString(m.ReceiptHandle),
			Body: aws.ToString(m.Body), Md5OfBody: aws.ToString(m.MD5OfBody),
			Attributes: m.Attributes, MessageAttributes: map[string]events.SQSMessageAttribute{},
			EventSource: "aws:sqs", EventSourceARN: p.source.QueueARN, AWSRegion: p.deployment.Region,
		}
		for name, value := range m.MessageAttributes {
			record.MessageAttributes[name] = events.SQSMessageAttribute{DataType: aws.ToString(value.DataType), StringValue: value.StringValue}
		}
		encoded, _ := json.Marshal(record) // It holds only strings.
		if len(encoded) > room {
			batches, room = append(batches, nil), maxEventBytes
		}
		room -= len(encoded)
		batches[len(batches)-1] = append(batches[len(batches)-1], record)
	}
	return batches
}

func (p pump) deliver(batch []events.SQSMessage) error {
	event := events.SQSEvent{Records: batch}
	if p.source.Twice {
		var second sync.WaitGroup
		defer second.Wait()
		second.Go(func() {
			_, err := p.Invoke(p.ctx, p.source.Function, event)
			p.report(err)
		})
	}
	reply, err := p.Invoke(p.ctx, p.source.Function, event)
	if err != nil {
		return err
	}
	done, err := succeeded(batch, reply)
	if err != nil || len(done) == 0 {
		return err
	}
	request := &sqs.DeleteMessageBatchInput{QueueUrl: &p.source.QueueURL}
	for i, m := range done {
		request.Entries = append(request.Entries, types.DeleteMessageBatchRequestEntry{Id: aws.String(strconv.Itoa(i)), ReceiptHandle: &m.ReceiptHandle})
	}
	_, err = p.client.DeleteMessageBatch(p.ctx, request)
	return err
}

var errUnknownMessage = errors.New("the reply names a message that is not in the batch, which fails all of it")

// succeeded reads a partial batch reply as Lambda does.
func succeeded(batch []events.SQSMessage, reply []byte) ([]events.SQSMessage, error) {
	var response events.SQSEventResponse
	if err := json.Unmarshal(reply, &response); err != nil {
		return nil, fmt.Errorf("read the batch reply %q: %w", reply, err)
	}
	done := slices.Clone(batch)
	for _, failure := range response.BatchItemFailures {
		named := func(m events.SQSMessage) bool { return m.MessageId == failure.ItemIdentifier }
		if !slices.ContainsFunc(batch, named) {
			return nil, fmt.Errorf("%w: %q", errUnknownMessage, failure.ItemIdentifier)
		}
		done = slices.DeleteFunc(done, named)
	}
	return done, nil
}
