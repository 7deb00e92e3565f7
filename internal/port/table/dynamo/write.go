package dynamo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"golang.org/x/sync/errgroup"

	"trawl/internal/port/table"
)

const parallelWrites = 16

// Write implements table.Store.
func (s *Store) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	errs := make([]error, len(writes))
	var (
		group  errgroup.Group
		outage outage
	)
	group.SetLimit(parallelWrites)
	for i, w := range writes {
		group.Go(func() error {
			errs[i] = cmp.Or(table.CheckWrite(w), ctx.Err(), outage.err())
			if errs[i] == nil {
				errs[i] = s.classify(name, s.send(ctx, name, w))
				outage.note(errs[i])
			}
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// outage fails the remaining writes of a call once many have timed out, so that a large call does not wait out a timeout for each.
type outage struct {
	timeouts atomic.Int32
	last     atomic.Pointer[error]
}

func (o *outage) note(err error) {
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		o.last.Store(&err)
		o.timeouts.Add(1)
	}
}

func (o *outage) err() error {
	if o.timeouts.Load() < parallelWrites {
		return nil
	}
	return *o.last.Load()
}

func (s *Store) send(ctx context.Context, name table.Name, w table.Write) error {
	expression, values := condition(w)
	names := map[string]string{"#token": table.AttrToken}
	if w.Delete {
		_, err := call(ctx, s.writer.DeleteItem, &dynamodb.DeleteItemInput{
			TableName: aws.String(name.Physical(s.deployment)), Key: encodeKey(w.Key),
			ConditionExpression: &expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
		})
		return err
	}
	item, err := encodeItem(w.Item)
	if err != nil {
		return err
	}
	_, err = call(ctx, s.writer.PutItem, &dynamodb.PutItemInput{
		TableName: aws.String(name.Physical(s.deployment)), Item: item,
		ConditionExpression: &expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	})
	return err
}

// condition returns the write's condition expression. It also holds if the same write has been applied before, so a retry succeeds.
func condition(w table.Write) (string, attributes) {
	switch {
	case w.Delete && w.If == "":
		return "attribute_not_exists(#token)", nil
	case w.Delete:
		return "attribute_not_exists(#token) OR #token = :old", attributes{":old": text(w.If)}
	case w.If == "":
		return "attribute_not_exists(#token) OR #token = :new", attributes{":new": text(w.Token)}
	default:
		return "#token = :old OR #token = :new", attributes{":old": text(w.If), ":new": text(w.Token)}
	}
}

// classify maps a write's error to the port's.
func (s *Store) classify(name table.Name, err error) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch refusal.ErrorCode() {
		case "ConditionalCheckFailedException":
			return table.ErrConflict
		case "ProvisionedThroughputExceededException", "ThrottlingException", "RequestLimitExceeded":
			return fmt.Errorf("%w: %w", table.ErrThrottled, s.explain(name, err))
		case "ReplicatedWriteConflictException", "TransactionConflictException":
			// The condition was not judged, so the same write may be tried again. It may have been billed.
			return fmt.Errorf("%w: %w", table.ErrUnknown, s.explain(name, err))
		}
	}
	if unconfirmed(err) {
		return fmt.Errorf("%w: %w", table.ErrUnknown, s.explain(name, err))
	}
	return s.explain(name, err)
}

// unconfirmed reports whether the request may have left without a clear refusal coming back.
func unconfirmed(err error) bool {
	if _, failed := errors.AsType[*smithyhttp.RequestSendError](err); failed || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return true
	}
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered {
		return false
	}
	status := response.HTTPStatusCode()
	return status/100 != 4 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}
