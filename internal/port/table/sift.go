package table

import "context"

// Sifter is a Store that can pass over a whole table much faster than Scan does, by leaving out the order.
// A backend need not implement it: a search then scans.
type Sifter interface {
	// Sift calls found with the key of each item whose partition key starts with prefix and whose body keep accepts.
	// It calls keep from several goroutines at once, and found from one at a time. The body is valid only until keep returns.
	Sift(ctx context.Context, table Name, prefix string, keep func(body []byte) bool, found func(Key)) error
}
