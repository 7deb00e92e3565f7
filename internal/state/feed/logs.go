package feed

import (
	"context"
	"maps"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

const (
	// The clocks of a reader and a writer may differ by localSkew on one machine or network, and by awsSkew on AWS.
	localSkew = 250 * time.Millisecond
	awsSkew   = 2 * time.Second
	// replicationTime is how late another region's hint can arrive before that region counts as lost: a
	// break just too short to notice, a tick to notice it in, and the lag on either side of it.
	replicationTime = regions.Gap + time.Minute + 2*regions.MaxLag
)

// log is one region's hints, as this region sees them.
type log struct {
	region string
	// foreign is set when its hints and their versions arrive by replication.
	foreign bool
	// horizon is the time before which no more hints can appear.
	horizon stamp.Time
	// began is zero if the region has written nothing yet.
	began stamp.Time
}

// isForeign reports whether a region's log may still be on its way here. One that came with a copy of the crawl is whole.
func (f *Feed) isForeign(region string) bool {
	return region != f.region && regions.Together(region, f.region)
}

// logs returns the log of each region that may have one. Foreign horizons are worked out as of asOf.
func (f *Feed) logs(ctx context.Context, asOf stamp.Time) ([]log, error) {
	view, err := f.control.View(ctx)
	if err != nil {
		return nil, err
	}
	began, _, err := f.began(ctx)
	if err != nil {
		return nil, err
	}
	names, skew := append(slices.Collect(maps.Keys(began)), f.region), localSkew
	if f.region != regions.Local {
		names, skew = append(names, regions.Of(f.crawl, view.Home)...), awsSkew
	}
	slices.Sort(names)
	var logs []log
	for _, region := range slices.Compact(names) {
		l := log{region: region, foreign: f.isForeign(region), horizon: stamp.Now().Add(-skew), began: began[region]}
		if l.foreign {
			l.horizon = stamp.Earliest(asOf.Add(-replicationTime), view.ReplicatedUntil(region))
		}
		logs = append(logs, l)
	}
	return logs, nil
}

// Coverage says which changes the feed knows of.
type Coverage struct {
	// Began is when the feed was first written, or zero if it never was.
	Began stamp.Time
	// Silent lists the regions that run version 0.1.0. Their changes are told once they are upgraded.
	Silent []string
}

// Coverage reads what the feed covers.
func (f *Feed) Coverage(ctx context.Context) (Coverage, error) {
	var c Coverage
	view, err := f.control.View(ctx)
	if err != nil {
		return c, err
	}
	for _, region := range regions.Of(f.crawl, view.Home) {
		if beat, ok := view.Heartbeats[region]; ok && beat.Feed == 0 {
			c.Silent = append(c.Silent, region)
		}
	}
	_, c.Began, err = f.began(ctx)
	return c, err
}
