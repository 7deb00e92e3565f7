// Package shared is trawl's public contract: the exported record, the intake
// message and the crawl file's JSON Schema. Names here only ever gain siblings.
package shared

import "encoding/json"

// TimeLayout spells every time that trawl exports or stores: UTC, to the
// millisecond, and of fixed width so that text order is time order.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// The states of a Record.
const (
	// Live is a record that was seen within two revisit periods.
	Live = "live"
	// Stale is a record that was not seen for two revisit periods.
	Stale = "stale"
	// Gone is a record whose own page says that it no longer exists.
	Gone = "gone"
)

// Record is one version of one thing in one shard: a line of `trawl export`.
type Record struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Geo     string `json:"geo"`
	Pool    string `json:"pool"`
	State   string `json:"state"`
	Version int    `json:"version"`
	URL     string `json:"url"`
	Region  string `json:"region"`
	// The three times are in TimeLayout.
	FirstSeen   string `json:"first_seen"`
	LastSeen    string `json:"last_seen"`
	LastChanged string `json:"last_changed"`
	// Fields is a JSON object. It stays raw so that decimals keep their digits.
	Fields json.RawMessage `json:"fields"`
}
