package regions

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// View is the control items as one region saw them at one moment.
type View struct {
	Region, Home string
	Paused       bool
	Heartbeats   map[string]Heartbeat
	Shifts       Shifts
	// Arriving is the zero value unless a copy into this state has begun and not ended.
	Arriving Arrival

	pauseToken string
	owners     map[string]owner
	requested  repairs
	deletion   deletion
	read       stamp.Time
}

type owner struct {
	Region string `json:"region"`
	// From is the previous owner; empty for the first.
	From string     `json:"from,omitempty"`
	At   stamp.Time `json:"at"`
	// Primary is the region that the crawl file named then, so that an edit of it is noticed.
	Primary string   `json:"primary"`
	Repairs []Repair `json:"repairs,omitempty"`
}

func shardName(s *crawl.Shard) string { return table.Join(s.Geo, s.Pool) }

// Primary is the region that the crawl file gives the shard.
func (v *View) Primary(s *crawl.Shard) string { return cmp.Or(s.Region, v.Home) }

// Candidates are the regions that may own a shard, in the order in which they take over.
func Candidates(s *crawl.Shard, home string) []string {
	primary := cmp.Or(s.Region, home)
	others := slices.DeleteFunc(slices.Clone(s.Failover), func(r string) bool { return r == primary })
	return append(others, primary)
}

// Of returns the regions that may own any of the crawl's shards, sorted.
func Of(c *crawl.Crawl, home string) []string {
	var all []string
	for i := range c.Shards {
		all = append(all, Candidates(&c.Shards[i], home)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Owner is the one region that may work on the shard.
func (v *View) Owner(s *crawl.Shard) string {
	if v.Region == Local {
		return Local
	}
	return cmp.Or(v.owners[shardName(s)].Region, v.Primary(s))
}

// Silent reports whether another region has gone unheard for too long, counted from when this one began to listen.
func (v *View) Silent(region string) bool {
	heard, patience := v.Heartbeats[region].At, Silence
	if heard == 0 {
		patience = DeployTime
	}
	return stamp.Now() > max(heard, v.Heartbeats[v.Region].Since).Add(patience)
}

// Upgraded is since when none of a crawl's regions has run version 0.1.0. It is zero while one does.
func (v *View) Upgraded(c *crawl.Crawl) stamp.Time {
	since := Always
	for _, region := range Of(c, v.Home) {
		beat, heard := v.Heartbeats[region]
		if heard && beat.Feed == 0 {
			return 0
		}
		since = max(since, beat.Feed)
	}
	return since
}

// Barred says why this region may not work on the shard now. It is empty when it may.
func (v *View) Barred(s *crawl.Shard) string {
	if v.isDeleting(s) {
		return "it is half deleted"
	}
	if v.Arriving.From != "" {
		return "it is half copied"
	}
	if v.Region == Local {
		return ""
	}
	if region := v.Owner(s); region != v.Region {
		return region + " owns it"
	}
	now := stamp.Now()
	if o := v.owners[shardName(s)]; o.From != "" && now < o.At.Add(Handover) {
		return fmt.Sprintf("%s hands it over until %s", o.From, o.At.Add(Handover))
	}
	// After a gap, a takeover may have happened that has not replicated here yet.
	own, beats := v.Heartbeats[v.Region]
	switch {
	case !beats || len(s.Failover) == 0:
		return ""
	case now > own.At.Add(Gap):
		return fmt.Sprintf("the deployment in %s has had no heartbeat since %s", v.Region, own.At)
	case own.AfterGap && now < own.Since.Add(Handover):
		return fmt.Sprintf("%s is back from an outage and waits until %s", v.Region, own.Since.Add(Handover))
	}
	return ""
}

// Repairs lists the recent reasons to repair a shard: takeovers, the return of a
// lost region, and an operator's requests.
func (v *View) Repairs(s *crawl.Shard) []Repair {
	o := v.owners[shardName(s)]
	all := slices.Concat(o.Repairs, v.requested.Repairs)
	if l, lost := v.Heartbeats[v.Region].Lost[o.From]; lost && len(o.Repairs) > 0 {
		// Replication is unordered, so a heartbeat that arrived does not prove that the writes before it
		// did.
		takeover := &all[len(o.Repairs)-1]
		takeover.Since = min(takeover.Since, l.Heard.Add(-MaxLag))
		if at := lastCheck(o.At); at != 0 {
			all = append(all, Repair{At: at, Since: takeover.Since, Foreign: true})
		}
	}
	for _, healed := range v.Heartbeats[v.Region].Healed {
		// A region that was lost while the shard stayed put wrote nothing to it.
		if o.At >= healed.Since.Add(-Handover) {
			all = append(all, healed)
		}
	}
	return all
}

// lastCheck is when a shard whose old owner is still lost was last due for another
// repair: a link that flickers can deliver some of its writes and no heartbeat. The
// wait doubles from half an hour to a day.
func lastCheck(takeover stamp.Time) (at stamp.Time) {
	for n, next := 0, takeover; ; n++ {
		next = next.Add(stamp.Doubled(30*time.Minute, n, 24*time.Hour))
		if next > stamp.Now() {
			return at
		}
		at = next
	}
}

// ReplicatedUntil is the time after which another region's writes may be missing here for longer
// than MaxLag, as far as the heartbeats tell. It is zero if they tell nothing.
func (v *View) ReplicatedUntil(region string) stamp.Time {
	own := v.Heartbeats[v.Region]
	heard := stamp.Earliest(stamp.Earliest(own.At, v.Heartbeats[region].At), own.Lost[region].Heard)
	if heard == 0 {
		return 0
	}
	return heard.Add(-MaxLag)
}
