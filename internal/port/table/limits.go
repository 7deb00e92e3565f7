package table

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// DynamoDB's limits in bytes. Every adapter refuses what exceeds them, so that a
// crawl that works on a laptop works on AWS.
const (
	MaxItemSize = 400 << 10
	MaxPKSize   = 2048
	MaxSKSize   = 1024
)

// ErrExceeded is an item or a key that no table will take. Trying again will not help.
var ErrExceeded = errors.New("outside the table's limits")

// CheckKeys reports the first key that DynamoDB would refuse.
func CheckKeys(keys ...Key) error {
	for _, key := range keys {
		if err := checkPart("partition key", key.PK, MaxPKSize); err != nil {
			return err
		}
		if err := checkPart("sort key", key.SK, MaxSKSize); err != nil {
			return err
		}
	}
	return nil
}

// CheckRange reports a range that DynamoDB would refuse.
func CheckRange(r Range) error {
	for _, part := range []string{r.Prefix, r.After} {
		if part == "" {
			continue
		}
		if err := checkPart("sort key", part, MaxSKSize); err != nil {
			return err
		}
	}
	return checkPart("partition key", r.PK, MaxPKSize)
}

// CheckWrite reports a write that DynamoDB would refuse.
func CheckWrite(w Write) error {
	if err := CheckKeys(w.Key); err != nil || w.Delete {
		return err
	}
	if w.Token == "" {
		return fmt.Errorf("item %.80q %.80q has no write token: seal it first", w.PK, w.SK)
	}
	if w.Stripe != "" || w.Slot != "" {
		if err := errors.Join(checkPart("stripe", w.Stripe, MaxPKSize), checkPart("slot", w.Slot, MaxSKSize)); err != nil {
			return err
		}
	}
	// DynamoDB counts at most six bytes for each byte of JSON, so a short body need not be measured.
	if len(w.Body) > MaxItemSize/8 && w.Size() > MaxItemSize {
		return fmt.Errorf("item %.80q %.80q is %w: it has %d bytes, and the most is %d",
			w.PK, w.SK, ErrExceeded, w.Size(), MaxItemSize)
	}
	return nil
}

func checkPart(name, value string, most int) error {
	switch {
	case value == "" || len(value) > most:
		return fmt.Errorf("%s %.80q is %w: it has %d bytes, and must have 1 to %d", name, value, ErrExceeded, len(value), most)
	case !utf8.ValidString(value):
		return fmt.Errorf("%s %.80q is %w: it is not UTF-8", name, value, ErrExceeded)
	default:
		return nil
	}
}
