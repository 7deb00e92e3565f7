package regions

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
)

// Heartbeat is a region's sign of life, and what it has heard of the others.
type Heartbeat struct {
	At stamp.Time `json:"at"`
	// Since is when the unbroken run of heartbeats began, and AfterGap whether one came before it.
	Since    stamp.Time `json:"since"`
	AfterGap bool       `json:"after_gap,omitempty"`
	// Home and Bucket tell the command line how the deployment is set up.
	Home   string `json:"home"`
	Bucket string `json:"bucket,omitempty"`
	// Feed is since when the region has written the change feed. Version 0.1.0 writes neither.
	Feed stamp.Time `json:"feed,omitempty"`
	// Shifts is since when the region has been ready to work in shifts. It is zero if its crawl file does not want them.
	Shifts stamp.Time `json:"shifts,omitempty"`
	// Lost holds the regions whose writes may not all have arrived here.
	Lost map[string]loss `json:"lost,omitempty"`
	// Healed asks for a repair for each lost region that was heard again, since its late writes have now
	// arrived.
	Healed []Repair `json:"healed,omitempty"`
}

// Always is the Feed of a region that never ran version 0.1.0.
const Always stamp.Time = 1

type loss struct {
	// Heard is the last heartbeat before the silence, and Back when it ended.
	Heard stamp.Time `json:"heard"`
	Back  stamp.Time `json:"back,omitempty"`
}

// Tick writes this region's heartbeat, and takes over the shards that fall to it.
func (c *Control) Tick(ctx context.Context, bucket string) error {
	v, err := c.refresh(ctx)
	if err != nil {
		return err
	}
	var own Heartbeat
	err = update(ctx, c, c.key("heartbeat", c.region), func(h *Heartbeat) bool {
		h.Home, h.Bucket = v.Home, bucket
		h.beat(v, Of(c.crawl, v.Home), stamp.Now())
		if !WantsShifts(c.crawl, v.Home) {
			h.Shifts = 0
		} else if h.Shifts == 0 {
			h.Shifts = h.At
		}
		own = *h
		return true
	})
	if err != nil {
		return fmt.Errorf("write the heartbeat: %w", err)
	}
	for i := range c.crawl.Shards {
		if s := &c.crawl.Shards[i]; v.fallsToUs(s, own) {
			if err := c.move(ctx, v, s, c.region); err != nil {
				return fmt.Errorf("take over shard %s/%s: %w", s.Geo, s.Pool, err)
			}
		}
	}
	return nil
}

func (h *Heartbeat) beat(v *View, regions []string, now stamp.Time) {
	last, gap := h.At, h.At != 0 && now > h.At.Add(Gap)
	if h.At == 0 || gap {
		h.Since, h.AfterGap = now, gap
	}
	if h.At == 0 {
		h.Feed = Always
	} else if h.Feed == 0 {
		h.Feed = now
	}
	h.At = now
	if h.Lost == nil {
		h.Lost = map[string]loss{}
	}
	maps.DeleteFunc(h.Lost, func(region string, _ loss) bool { return !slices.Contains(regions, region) })
	for _, region := range regions {
		if region == v.Region {
			continue
		}
		heard := v.Heartbeats[region].At
		if heard == 0 {
			heard = h.Since
		}
		l, lost := h.Lost[region]
		switch {
		case gap:
			// This region was down or cut off, so it missed the others' writes and they may have missed
			// its own.
			h.Lost[region] = loss{Heard: stamp.Earliest(l.Heard, min(heard, last))}
		case now > heard.Add(Gap):
			h.Lost[region] = loss{Heard: stamp.Earliest(l.Heard, heard)}
		case lost && l.Back == 0:
			h.Lost[region] = loss{Heard: l.Heard, Back: now}
		case lost && now >= l.Back.Add(Handover):
			h.Healed = remember(h.Healed, Repair{At: now, Since: l.Heard.Add(-MaxLag)})
			delete(h.Lost, region)
		}
	}
}

// fallsToUs reports whether this region should write itself down as the shard's owner.
func (v *View) fallsToUs(s *crawl.Shard, own Heartbeat) bool {
	o, recorded := v.owners[shardName(s)]
	candidates := Candidates(s, v.Home)
	edited := recorded && (o.Primary != v.Primary(s) || !slices.Contains(candidates, o.Region))
	if v.Primary(s) == v.Region && (!recorded || edited) {
		return true
	}
	if !recorded && own.At > v.Heartbeats[v.Primary(s)].At.Add(DeployTime) {
		// A primary that has neither taken the shard nor been heard lately is not lost, only not deployed yet.
		return false
	}
	current := v.Owner(s)
	// A silence counts only from when this region began to listen.
	if edited || current == v.Region || own.At <= max(v.Heartbeats[current].At, o.At, own.Since).Add(Silence) {
		return false
	}
	for _, region := range candidates {
		if region == v.Region {
			return true
		}
		if region != current && own.At <= v.Heartbeats[region].At.Add(Gap) {
			return false
		}
	}
	return false
}

// move makes region the shard's owner, unless the owner changed since v was read.
func (c *Control) move(ctx context.Context, v *View, s *crawl.Shard, region string) error {
	return update(ctx, c, c.key("owner", s.Geo, s.Pool), func(o *owner) bool {
		if o.At != v.owners[shardName(s)].At {
			return false
		}
		from, now := v.Owner(s), stamp.Now()
		o.Region, o.Primary = region, v.Primary(s)
		if from != region {
			// An owner that was never heard may have worked at any time.
			since := max(v.Heartbeats[from].At.Add(-MaxLag), 1)
			o.From, o.Repairs = from, remember(o.Repairs, Repair{At: now, Since: since})
		}
		if from != region || o.At == 0 {
			o.At = now
		}
		return true
	})
}

// Failover hands a shard to one of its Candidates. The new owner starts after Handover.
func (c *Control) Failover(ctx context.Context, s *crawl.Shard, region string) error {
	v, err := c.refresh(ctx)
	if err != nil {
		return err
	}
	return c.move(ctx, v, s, region)
}
