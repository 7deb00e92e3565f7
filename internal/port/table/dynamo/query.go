package dynamo

import (
	"context"
	"math"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"trawl/internal/port/table"
)

// Range implements table.Store.
func (s *Store) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	if err := table.CheckRange(r); err != nil {
		return nil, err
	}
	in := &dynamodb.QueryInput{
		ConsistentRead:            aws.Bool(true),
		KeyConditionExpression:    aws.String("#pk = :pk"),
		ExpressionAttributeNames:  map[string]string{"#pk": table.AttrPK},
		ExpressionAttributeValues: attributes{":pk": text(r.PK)},
	}
	if r.Prefix != "" {
		in.KeyConditionExpression = aws.String("#pk = :pk AND begins_with(#sk, :prefix)")
		in.ExpressionAttributeNames["#sk"] = table.AttrSK
		in.ExpressionAttributeValues[":prefix"] = text(r.Prefix)
	}
	// DynamoDB refuses to start from a key outside the prefix.
	if r.After != "" && r.After >= r.Prefix {
		if !strings.HasPrefix(r.After, r.Prefix) {
			return nil, nil
		}
		in.ExclusiveStartKey = encodeKey(table.Key{PK: r.PK, SK: r.After})
	}
	found, err := s.query(ctx, name, in, r.Limit)
	if err != nil {
		return nil, err
	}
	return decodeItems(found)
}

// Due implements table.Store.
func (s *Store) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	if stripe == "" || upTo == "" {
		return nil, nil
	}
	found, err := s.query(ctx, table.Frontier, &dynamodb.QueryInput{
		IndexName:                 aws.String(table.DueIndex),
		KeyConditionExpression:    aws.String("#stripe = :stripe AND #slot <= :slot"),
		ExpressionAttributeNames:  map[string]string{"#stripe": table.AttrStripe, "#slot": table.AttrSlot},
		ExpressionAttributeValues: attributes{":stripe": text(stripe), ":slot": text(upTo)},
	}, limit)
	var entries []table.Entry
	for _, attrs := range found {
		entries = append(entries, table.Entry{Key: decodeKey(attrs), Slot: textOf(attrs[table.AttrSlot])})
	}
	return entries, err
}

// query follows pages, which end at 1 MB and may be empty, until it has limit items or all of them.
func (s *Store) query(ctx context.Context, name table.Name, in *dynamodb.QueryInput, limit int) ([]attributes, error) {
	in.TableName = aws.String(name.Physical(s.deployment))
	var found []attributes
	for {
		if limit > 0 {
			in.Limit = aws.Int32(int32(min(limit-len(found), math.MaxInt32)))
		}
		out, err := call(ctx, s.reader.Query, in)
		if err != nil {
			return nil, s.explain(name, err)
		}
		found = append(found, out.Items...)
		if len(out.LastEvaluatedKey) == 0 || limit > 0 && len(found) >= limit {
			return found, nil
		}
		in.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

// Scan implements table.Store. Each call reads 1 MB of the table, whatever the prefix.
func (s *Store) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	in := &dynamodb.ScanInput{TableName: aws.String(name.Physical(s.deployment)), ConsistentRead: aws.Bool(true)}
	if prefix != "" {
		in.FilterExpression = aws.String("begins_with(#pk, :prefix)")
		in.ExpressionAttributeNames = map[string]string{"#pk": table.AttrPK}
		in.ExpressionAttributeValues = attributes{":prefix": text(prefix)}
	}
	if after != (table.Key{}) {
		in.ExclusiveStartKey = encodeKey(after)
	}
	out, err := call(ctx, s.reader.Scan, in)
	if err != nil {
		return nil, table.Key{}, s.explain(name, err)
	}
	items, err := decodeItems(out.Items)
	return items, decodeKey(out.LastEvaluatedKey), err
}
