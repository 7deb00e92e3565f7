// Package dynamo keeps the tables in DynamoDB.
package dynamo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"trawl/internal/port/awsconf"
	"trawl/internal/port/table"
)

const (
	attemptTimeout = 10 * time.Second
	// callTimeout covers one request with its retries.
	callTimeout = 30 * time.Second
)

// ErrNoTables means that the tables have not been created in this region.
var ErrNoTables = errors.New("trawl's tables do not exist")

// Store implements table.Store.
type Store struct {
	region string
	// deployment is the prefix of the tables' names.
	deployment string
	// writer never retries, because the meter above it must see every attempt.
	// Nor does net/http, which sends a POST again only if none of it had left.
	reader, writer *dynamodb.Client
}

// New returns a store for a deployment's tables in the configured region. It sends no request.
func New(cfg aws.Config, deployment string) *Store {
	cfg = awsconf.Tune(cfg, attemptTimeout)
	return &Store{
		region:     cfg.Region,
		deployment: deployment,
		reader:     dynamodb.NewFromConfig(cfg),
		writer:     dynamodb.NewFromConfig(cfg, func(o *dynamodb.Options) { o.Retryer = aws.NopRetryer{} }),
	}
}

func (s *Store) explain(name table.Name, err error) error {
	if isMissing(err) {
		return fmt.Errorf("%w in %s (looked for %s): run `cdk deploy --all` or `trawl tables create FILE`, or check AWS_REGION, AWS_PROFILE and --deployment",
			ErrNoTables, s.region, name.Physical(s.deployment))
	}
	return awsconf.Explain(err)
}

func isMissing(err error) bool {
	var missing *types.ResourceNotFoundException
	return errors.As(err, &missing)
}

// call bounds one of the client's methods in time.
func call[In, Out any](ctx context.Context, method func(context.Context, In, ...func(*dynamodb.Options)) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return method(ctx, in)
}
