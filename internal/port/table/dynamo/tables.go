package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go"

	"trawl/internal/port/awsconf"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const activeTimeout = 5 * time.Minute

// Replicas lists the regions that hold the control table, sorted, this one among
// them. It is also a cheap check that the tables and the credentials exist.
func (s *Store) Replicas(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	description, err := s.describe(ctx, table.Control)
	if err != nil {
		return nil, s.explain(table.Control, err)
	}
	regions := []string{s.region}
	for _, replica := range description.Replicas {
		regions = append(regions, aws.ToString(replica.RegionName))
	}
	slices.Sort(regions)
	return slices.Compact(regions), nil
}

// CreateTables creates the missing tables in this region alone, waits until all
// can be used, and returns the names of those that it created.
func (s *Store) CreateTables(ctx context.Context) (created []string, err error) {
	for _, name := range table.Names() {
		_, err := call(ctx, s.reader.CreateTable, s.definition(name))
		var exists *types.ResourceInUseException
		if err == nil {
			created = append(created, name.Physical(s.deployment))
		} else if !errors.As(err, &exists) {
			return created, awsconf.Explain(err)
		}
	}
	for _, name := range table.Names() {
		if err := s.awaitActive(ctx, name); err != nil {
			return created, err
		}
		if err := s.enableTTL(ctx, name); err != nil {
			return created, awsconf.Explain(err)
		}
	}
	return created, nil
}

func (s *Store) definition(name table.Name) *dynamodb.CreateTableInput {
	in := &dynamodb.CreateTableInput{TableName: aws.String(name.Physical(s.deployment)), BillingMode: types.BillingModePayPerRequest}
	key := func(partition, sort string) []types.KeySchemaElement {
		in.AttributeDefinitions = append(in.AttributeDefinitions,
			types.AttributeDefinition{AttributeName: &partition, AttributeType: types.ScalarAttributeTypeS},
			types.AttributeDefinition{AttributeName: &sort, AttributeType: types.ScalarAttributeTypeS})
		return []types.KeySchemaElement{
			{AttributeName: &partition, KeyType: types.KeyTypeHash},
			{AttributeName: &sort, KeyType: types.KeyTypeRange},
		}
	}
	in.KeySchema = key(table.AttrPK, table.AttrSK)
	if name.Indexed() {
		in.GlobalSecondaryIndexes = []types.GlobalSecondaryIndex{{
			IndexName:  aws.String(table.DueIndex),
			KeySchema:  key(table.AttrStripe, table.AttrSlot),
			Projection: &types.Projection{ProjectionType: types.ProjectionTypeKeysOnly},
		}}
	}
	return in
}

func (s *Store) describe(ctx context.Context, name table.Name) (*types.TableDescription, error) {
	out, err := call(ctx, s.reader.DescribeTable, &dynamodb.DescribeTableInput{TableName: aws.String(name.Physical(s.deployment))})
	if err != nil {
		return nil, err
	}
	if out.Table == nil {
		return nil, errors.New("the endpoint does not answer as DynamoDB does: check AWS_ENDPOINT_URL")
	}
	return out.Table, nil
}

func (s *Store) awaitActive(ctx context.Context, name table.Name) error {
	for attempt, deadline := 0, time.Now().Add(activeTimeout); time.Now().Before(deadline); attempt++ {
		// A new table can go unlisted for a moment.
		description, err := s.describe(ctx, name)
		if err != nil && !isMissing(err) {
			return awsconf.Explain(err)
		}
		if err == nil && (description.TableStatus == types.TableStatusActive || description.TableStatus == types.TableStatusUpdating) {
			return s.checkShape(name, description)
		}
		if err := stamp.Sleep(ctx, awsconf.Backoff(attempt)); err != nil {
			return err
		}
	}
	return fmt.Errorf("table %s is not active after %v: look at it in the DynamoDB console, then run this again", name.Physical(s.deployment), activeTimeout)
}

func (s *Store) checkShape(name table.Name, found *types.TableDescription) error {
	keyed := slices.EqualFunc(found.KeySchema, s.definition(name).KeySchema, func(a, b types.KeySchemaElement) bool {
		return aws.ToString(a.AttributeName) == aws.ToString(b.AttributeName)
	})
	indexed := slices.ContainsFunc(found.GlobalSecondaryIndexes, func(index types.GlobalSecondaryIndexDescription) bool {
		return aws.ToString(index.IndexName) == table.DueIndex
	})
	if !keyed || name.Indexed() && !indexed {
		return fmt.Errorf("table %s exists without trawl's keys and index: remove it, or use another --deployment", name.Physical(s.deployment))
	}
	return nil
}

func (s *Store) enableTTL(ctx context.Context, name table.Name) error {
	out, err := call(ctx, s.reader.DescribeTimeToLive, &dynamodb.DescribeTimeToLiveInput{TableName: aws.String(name.Physical(s.deployment))})
	if err == nil && (out.TimeToLiveDescription == nil || out.TimeToLiveDescription.TimeToLiveStatus == types.TimeToLiveStatusDisabled) {
		_, err = call(ctx, s.reader.UpdateTimeToLive, &dynamodb.UpdateTimeToLiveInput{
			TableName:               aws.String(name.Physical(s.deployment)),
			TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: aws.String(table.AttrExpires), Enabled: aws.Bool(true)},
		})
	}
	// Some emulators have no TTL.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && refusal.ErrorCode() == "UnknownOperationException" {
		return nil
	}
	return err
}
