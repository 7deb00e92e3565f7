package frontier

import (
	"context"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
)

// registered lists a shard that has state, so that it is noticed when the crawl file drops it.
type registered struct {
	Geo  string `json:"geo"`
	Pool string `json:"pool"`
}

func registry(store table.Store) table.Of[registered] {
	return table.Of[registered]{Store: store, Table: table.Frontier}
}

func registryPartition(crawlName string) string { return table.Join(crawlName, "$shards") }

func (s *Shard) register(ctx context.Context) error {
	key := table.Key{PK: registryPartition(s.crawl.Name), SK: table.Join(s.Spec.Geo, s.Spec.Pool)}
	_, err := registry(s.store).Update(ctx, key, func(row *table.Row[registered]) (bool, error) {
		row.Value = registered{s.Spec.Geo, s.Spec.Pool}
		return !row.Exists(), nil
	})
	return err
}

// Orphans returns the shards that have state and are no longer in the crawl file.
func Orphans(ctx context.Context, store table.Store, c *crawl.Crawl) ([]*Shard, error) {
	rows, err := registry(store).Range(ctx, table.Range{PK: registryPartition(c.Name)})
	former := crawl.Crawl{Name: c.Name}
	for _, row := range rows {
		same := func(s crawl.Shard) bool { return s.Geo == row.Value.Geo && s.Pool == row.Value.Pool }
		if !slices.ContainsFunc(c.Shards, same) {
			former.Shards = append(former.Shards, crawl.Shard{Geo: row.Value.Geo, Pool: row.Value.Pool})
		}
	}
	return New(store, &former), err
}

// ShardOf returns the geo and pool of an item of the frontier or sessions table.
// Both are empty for one that belongs to the crawl as a whole.
func ShardOf(key table.Key) (geo, pool string) {
	parts := strings.Split(key.PK, "#")
	if len(parts) == 2 && key.PK == registryPartition(parts[0]) {
		geo, pool, _ = strings.Cut(key.SK, "#")
	} else if len(parts) > 2 && !strings.HasPrefix(parts[1], "$") {
		geo, pool = parts[1], parts[2]
	}
	return geo, pool
}
