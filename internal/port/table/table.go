// Package table is the storage interface that all of a crawl's state is built on: keyed items with conditional writes and one sparse
// index. A new backend implements Store, and must pass tabletest.Run.
package table

import (
	"context"
	"errors"
)

// Key addresses an item within a table.
type Key struct {
	PK, SK string
}

// Item is a stored value.
type Item struct {
	Key
	// Token identifies the write that stored it. It is empty when the item does not exist.
	Token string
	// Body is a JSON object, whose members DynamoDB holds as plain attributes.
	// Member order and the spelling of numbers may not survive.
	Body []byte
	// Stripe and Slot place a frontier item in the due index. Both are empty when it is not there.
	Stripe, Slot string
	// Expires is in Unix seconds, or zero for never. An expired item may stay readable for days.
	Expires int64
}

// Write puts or deletes one item, on a condition.
type Write struct {
	// Item carries a fresh Token from Seal. A delete needs only its Key.
	Item
	Delete bool
	// If is the token that the item must have, or empty if it must not exist.
	// A put that finds its own Token, and a delete that finds nothing, succeed
	// too: that is how a retry recognises its first attempt.
	If string
}

// Range selects items of one partition, in sort key order.
type Range struct {
	PK, Prefix string
	// After, when set, is the sort key to continue after.
	After string
	// Limit is the most items to return; zero is all of them.
	Limit int
}

// Entry is an item as the due index lists it.
type Entry struct {
	Key
	Slot string
}

// Store is a set of tables. Reads are strongly consistent, except Due.
type Store interface {
	// Get returns one item for each key, in order. A missing one has its Key and
	// no Token. Keys may repeat.
	Get(ctx context.Context, table Name, keys []Key) ([]Item, error)
	// Range returns fewer than Limit items only when there are no more.
	Range(ctx context.Context, table Name, r Range) ([]Item, error)
	// Scan returns some of the items whose partition key starts with prefix,
	// perhaps none, and where to continue. The zero Key starts a scan and ends it.
	// DynamoDB reads the whole table for this.
	Scan(ctx context.Context, table Name, prefix string, after Key) (items []Item, next Key, err error)
	// Write attempts each write once, in any order and not atomically. It returns
	// one error or nil for each. Keys must not repeat.
	Write(ctx context.Context, table Name, writes []Write) []error
	// Due lists a stripe's entries whose slot is at most upTo, in slot order. It
	// may lag behind writes. A zero limit is all of them.
	Due(ctx context.Context, stripe, upTo string, limit int) ([]Entry, error)
}

// What a write can report, perhaps wrapped. Any other error is one that trying again will not cure.
var (
	// ErrConflict means that the condition did not hold. DynamoDB bills it.
	ErrConflict = errors.New("the item was changed by someone else")
	// ErrThrottled means that the write was neither applied nor billed.
	ErrThrottled = errors.New("the table is throttling writes")
	// ErrUnknown means that the write may or may not have been applied.
	ErrUnknown = errors.New("the table did not confirm the write")
)
