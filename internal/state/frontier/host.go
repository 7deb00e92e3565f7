package frontier

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/robots"
	"trawl/internal/web/weburl"
)

// Millis is a duration that reads well in a table.
type Millis int64

// MillisOf rounds d up.
func MillisOf(d time.Duration) Millis { return Millis(stamp.Time(0).Add(d)) }

// Std converts to a time.Duration.
func (m Millis) Std() time.Duration { return time.Duration(m) * time.Millisecond }

// Health is what fetch has learnt about a host. Each lease takes it and hands it back.
type Health struct {
	LastRequest stamp.Time `json:"last_request,omitempty"`
	LastSuccess stamp.Time `json:"last_success,omitempty"`
	// Scheme is http or https, whichever the last success used.
	Scheme     string `json:"scheme,omitempty"`
	CrawlDelay Millis `json:"crawl_delay_ms,omitempty"`
	// Slowed is a delay that the host earned by answering 429 or 503.
	Slowed      Millis     `json:"slowed_ms,omitempty"`
	PausedUntil stamp.Time `json:"paused_until,omitempty"`
	// Asked is set when the host itself asked for the pause, so nothing cuts it short.
	Asked bool `json:"asked,omitempty"`
	// Troubles counts the batches in a row that ended in a pause, and Trouble says why.
	Troubles int    `json:"troubles,omitempty"`
	Trouble  string `json:"trouble,omitempty"`
	// Down is set when the host did not even give its robots.txt.
	Down bool `json:"down,omitempty"`
	// NextTurn is when this shard's turn next comes, if several share the host and that is not soon.
	NextTurn stamp.Time `json:"next_turn,omitempty"`
	// Lied is when a page last proved to have changed although its validators had not.
	Lied stamp.Time `json:"lied,omitempty"`
	// Signs is what fetch's judge has heard towards a verdict that takes more than one lease.
	Signs string `json:"signs,omitempty"`
}

// turnLead is how long before its turn a lane wants its lease. A lease that comes late has to wait for the next turn.
const turnLead = 20 * time.Second

// nextRequest is the earliest that the host may hear from this shard, or zero for at once.
func (s *Shard) nextRequest(host string, h Health) stamp.Time {
	switch {
	case h.NextTurn != 0:
		// The rate may have been raised since.
		return min(h.NextTurn, stamp.Now().Add(s.Delay(host, h))).Add(-turnLead)
	case h.LastRequest != 0:
		return h.LastRequest.Add(s.Delay(host, h))
	}
	return 0
}

// A sample is read in two parts of this size, which costs about as much as storing ten pages.
const samplePart = 250

// Sample returns some of a host's pages: its first, and those that follow one of them.
func (s *Shard) Sample(ctx context.Context, near Request) ([]Page, error) {
	at, err := s.locate(near)
	if err != nil {
		return nil, err
	}
	pages := []Page{}
	for r := (table.Range{PK: at.key.PK, Prefix: pagePrefix, Limit: samplePart}); ; {
		rows, err := s.pages.items.Range(ctx, r)
		for _, row := range rows {
			pages = append(pages, row.Value)
		}
		if err != nil || len(rows) < samplePart || r.After != "" {
			return pages, err
		}
		r.After = max(at.key.SK, rows[len(rows)-1].SK)
	}
}

// Robots is one origin's robots.txt, as far as it applies to this crawl.
type Robots struct {
	Rules   robots.Rules `json:"rules"`
	Fetched stamp.Time   `json:"fetched"`
	// Agent is the user agent that the rules were picked for.
	Agent string `json:"agent"`
	// Vanished is set while the rules are those of an earlier file, and says since when there has been none.
	Vanished stamp.Time `json:"vanished,omitempty"`
}

func (s *Shard) robotsKey(u weburl.URL) table.Key {
	return table.Key{PK: s.partition(u.Host()), SK: "robots#" + u.Scheme()}
}

// Robots returns what is stored for the URL's origin: the zero value if nothing is.
func (s *Shard) Robots(ctx context.Context, u weburl.URL) (Robots, error) {
	row, err := table.Of[Robots]{Store: s.store, Table: table.Frontier}.One(ctx, s.robotsKey(u))
	if err != nil {
		return Robots{}, err
	}
	return row.Value, nil
}

// SaveRobots stores an origin's rules, unless they are too large for an item.
func (s *Shard) SaveRobots(ctx context.Context, u weburl.URL, r Robots) error {
	if body, err := table.Marshal(r); err != nil || len(body) > table.MaxItemSize*3/4 {
		return err
	}
	_, err := table.Of[Robots]{Store: s.store, Table: table.Frontier}.Update(ctx, s.robotsKey(u), func(row *table.Row[Robots]) (bool, error) {
		newer := r.Fetched > row.Value.Fetched
		row.Value = r
		return newer, nil
	})
	return err
}

// Hold is a pause that a host asked for. It binds every shard: going on from
// another geo would be rotating around a block.
type Hold struct {
	Until   stamp.Time `json:"until"`
	Slowed  Millis     `json:"slowed_ms,omitempty"`
	Trouble string     `json:"trouble"`
}

// Expiry implements table.Expiring.
func (h *Hold) Expiry() int64 { return h.Until.Add(24 * time.Hour).Std().Unix() }

func (s *Shard) holdKey(host string) table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$hold", host), SK: "hold"}
}

// Hold returns the host's last hold, which may be over.
func (s *Shard) Hold(ctx context.Context, host string) (Hold, error) {
	row, err := table.Of[Hold]{Store: s.store, Table: table.Frontier}.One(ctx, s.holdKey(host))
	if err != nil {
		return Hold{}, err
	}
	return row.Value, nil
}

// SetHold tells the other shards to pause.
func (s *Shard) SetHold(ctx context.Context, host string, hold Hold) error {
	_, err := table.Of[Hold]{Store: s.store, Table: table.Frontier}.Update(ctx, s.holdKey(host), func(row *table.Row[Hold]) (bool, error) {
		longer := hold.Until > row.Value.Until
		row.Value = hold
		return longer, nil
	})
	return err
}
