package dynamo

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"trawl/internal/port/awsconf"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	keysPerGet   = 100
	parallelGets = 4
	// maxStalls is how many replies in a row may leave every key unprocessed.
	maxStalls = 8
)

// Get implements table.Store.
func (s *Store) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	if err := table.CheckKeys(keys...); err != nil {
		return nil, err
	}
	found := make(map[table.Key]table.Item, len(keys))
	var distinct []attributes
	for _, key := range keys {
		if _, seen := found[key]; !seen {
			found[key] = table.Item{Key: key}
			distinct = append(distinct, encodeKey(key))
		}
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelGets)
	for batch := range slices.Chunk(distinct, keysPerGet) {
		group.Go(func() error {
			items, err := s.getBatch(ctx, name, batch)
			mu.Lock()
			defer mu.Unlock()
			for _, item := range items {
				found[item.Key] = item
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	items := make([]table.Item, len(keys))
	for i, key := range keys {
		items[i] = found[key]
	}
	return items, nil
}

// getBatch asks again for the keys that DynamoDB leaves out when it throttles or a reply is full.
func (s *Store) getBatch(ctx context.Context, name table.Name, keys []attributes) ([]table.Item, error) {
	var found []attributes
	for stalls := 0; ; {
		out, err := call(ctx, s.reader.BatchGetItem, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{name.Physical(s.deployment): {Keys: keys, ConsistentRead: aws.Bool(true)}},
		})
		if err != nil {
			return nil, s.explain(name, err)
		}
		found = append(found, out.Responses[name.Physical(s.deployment)]...)
		left := out.UnprocessedKeys[name.Physical(s.deployment)].Keys
		switch {
		case len(left) == 0:
			return decodeItems(found)
		case len(left) < len(keys):
			stalls = 0
		case stalls == maxStalls:
			return nil, fmt.Errorf("DynamoDB keeps throttling reads of %s: try again, or raise its maximum throughput", name.Physical(s.deployment))
		default:
			stalls++
		}
		keys = left
		if err := stamp.Sleep(ctx, awsconf.Backoff(stalls)); err != nil {
			return nil, err
		}
	}
}

func decodeItems(found []attributes) (items []table.Item, err error) {
	items = make([]table.Item, len(found))
	for i, attrs := range found {
		items[i], err = decodeItem(attrs)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}
