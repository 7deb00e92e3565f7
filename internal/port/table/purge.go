package table

import "context"

// Purge deletes the items for which doomed is true from the partitions that start with prefix, and returns how many.
func Purge(ctx context.Context, store Store, name Name, prefix string, doomed func(Key) bool) (int, error) {
	of := Of[struct{}]{Store: store, Table: name}
	deleted := 0
	for again := true; again; {
		again = false
		err := ScanAll(ctx, store, name, prefix, func(items []Item) error {
			var rows []*Row[struct{}]
			for _, it := range items {
				if doomed(it.Key) {
					rows = append(rows, &Row[struct{}]{Key: it.Key, Token: it.Token})
				}
			}
			lost, err := of.Delete(ctx, rows...)
			deleted += len(rows) - len(lost)
			again = again || len(lost) > 0
			return err
		})
		if err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}
