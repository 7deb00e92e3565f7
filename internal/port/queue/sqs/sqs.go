// Package sqs carries messages over SQS, and the large ones through a blob store.
package sqs

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/port/awsconf"
)

const (
	attemptTimeout = 10 * time.Second
	callTimeout    = 30 * time.Second

	// SQS's limits. A message's attributes count towards its size.
	maxMessage    = 1 << 20
	maxVisibility = 12 * time.Hour

	reasonName = "reason"
	reasonType = "String"
	maxReason  = 1024
)

// Queue implements queue.Sender.
type Queue struct {
	client *sqs.Client
	url    string
	spill  Spill
}

// New makes no request.
func New(cfg aws.Config, url string, spill Spill) *Queue {
	return &Queue{sqs.NewFromConfig(awsconf.Tune(cfg, attemptTimeout)), url, spill}
}

// Name is the last part of the queue's URL, and of its ARN.
func (q *Queue) Name() string { return path.Base(q.url) }

// Send implements queue.Sender. The receiver passes the message to Open.
func (q *Queue) Send(ctx context.Context, body []byte) error {
	message, err := seal(ctx, body, q.spill)
	if err != nil {
		return err
	}
	return q.send(ctx, &sqs.SendMessageInput{MessageBody: &message})
}

// Reject sends a received message on as it is, with a "reason" attribute. The
// reason is cut to what fits, since the message matters more.
func (q *Queue) Reject(ctx context.Context, body, reason string) error {
	in := &sqs.SendMessageInput{MessageBody: &body}
	room := min(maxReason, maxMessage-len(body)-len(reasonName)-len(reasonType))
	reason = strings.Map(printable, reason)
	reason = strings.ToValidUTF8(reason[:max(0, min(room, len(reason)))], "")
	if reason != "" {
		in.MessageAttributes = map[string]types.MessageAttributeValue{
			reasonName: {DataType: aws.String(reasonType), StringValue: &reason},
		}
	}
	return q.send(ctx, in)
}

// printable replaces the characters that SQS refuses.
func printable(r rune) rune {
	if r < ' ' || r == 0xFFFE || r == 0xFFFF {
		return ' '
	}
	return r
}

// Postpone hides a received message for d from now. SQS refuses to hide one for
// more than 12 hours from its receipt, so d is cut to a little under that.
func (q *Queue) Postpone(ctx context.Context, receiptHandle string, d time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	d = min(max(d, 0), maxVisibility-30*time.Minute)
	_, err := q.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &q.url, ReceiptHandle: &receiptHandle, VisibilityTimeout: int32((d + time.Second - 1) / time.Second),
	})
	if err != nil {
		return fmt.Errorf("postpone a message of %s: %w", q.url, awsconf.Explain(err))
	}
	return nil
}

// Waiting is about how many messages no receiver has taken yet.
func (q *Queue) Waiting(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	const name = types.QueueAttributeNameApproximateNumberOfMessages
	reply, err := q.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &q.url, AttributeNames: []types.QueueAttributeName{name}})
	if err != nil {
		return 0, fmt.Errorf("count the messages of %s: %w", q.url, awsconf.Explain(err))
	}
	return strconv.Atoi(reply.Attributes[string(name)])
}

func (q *Queue) send(ctx context.Context, in *sqs.SendMessageInput) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in.QueueUrl = &q.url
	if _, err := q.client.SendMessage(ctx, in); err != nil {
		return fmt.Errorf("send to %s: %w", q.url, awsconf.Explain(err))
	}
	return nil
}
