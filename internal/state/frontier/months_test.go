package frontier

import (
	"errors"
	"slices"
	"testing"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

// step is one Advance by a worker whose crawl file was saved at a time; zero is a deployment.
func (r *rig) step(edited stamp.Time) (Standing, error) {
	return r.Advance(r.t.Context(), Step{
		Fate: func(string) (bool, bool) { return false, false }, Edited: edited, Deployed: true, Affordable: func(n int) int { return n },
	})
}

func (r *rig) follows(edited stamp.Time) {
	r.t.Helper()
	for standing := (Standing{Worked: true}); standing.Worked; {
		var err error
		standing, err = r.step(edited)
		r.ok(err)
	}
}

func (r *rig) givesWay(edited stamp.Time) {
	r.t.Helper()
	writes := r.table.writes
	if _, err := r.step(edited); !errors.Is(err, ErrOutdated) || r.table.writes != writes {
		r.t.Fatalf("the older version got the error %v, after %d writes", err, r.table.writes-writes)
	}
}

func TestTheNewerCrawlFileWinsAndTheOlderSaysSo(t *testing.T) {
	withRig(t, "revisit: 1h", func(t *testing.T, r *rig) {
		older, saved := r.Shard, stamp.Now()
		r.follows(saved)
		time.Sleep(time.Second)
		r.edit("revisit: 2h")
		r.follows(stamp.Now())
		r.Shard = older
		r.givesWay(saved)
		// Saving the old text again makes it the newest version.
		time.Sleep(time.Second)
		r.follows(stamp.Now())
	})
}

func TestADeploymentGivesWayToARunOnlyWhileThatLasts(t *testing.T) {
	withRig(t, "revisit: 1h", func(t *testing.T, r *rig) {
		deployment := r.Shard
		r.follows(0)
		time.Sleep(time.Second)
		r.edit("revisit: 2h")
		run, saved := r.Shard, stamp.Now()
		for range 10 {
			r.Shard = run
			r.follows(saved)
			time.Sleep(time.Minute)
			r.Shard = deployment
			r.givesWay(0)
		}
		time.Sleep(versionLapses)
		r.follows(0)
		r.edit("revisit: 3h")
		r.follows(0)
	})
}

func TestAPageThatKeepsGettingItsWorkerKilledIsIsolated(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/1", "/2", "/3", "/huge", "/5", "/6")...)
		kills := 0
		for lease := r.lease(MaxBatch); lease != nil; lease = r.lease(MaxBatch) {
			r.start(lease)
			if !slices.Contains(paths(lease), "/huge") {
				r.store(lease, observe(lease, Fetched))
				continue
			}
			kills++
			// Running out of memory looks like a kill -9, which alone blames no page.
			r.ok(r.Reclaim(t.Context(), r.lane(), false))
			if suspect := r.lane().Value.Suspect; suspect != (kills > 1) || kills > 20 {
				t.Fatalf("after %d kills, the lane's Suspect is %t", kills, suspect)
			}
			time.Sleep(pastExpiry)
		}
		if r.page("/huge").Reason != reasonCrash || r.lane().Value.Counts[Done] != 5 {
			t.Errorf("the page is %+v, and the counts are %v", r.page("/huge"), r.lane().Value.Counts)
		}
	})
}

func TestPlacesThatCrashesLeftTakenAreFreedWithinADay(t *testing.T) {
	withRig(t, "revisit: 1h\nscope: {max_pages: 3}", func(t *testing.T, r *rig) {
		r.admit(requests("/1")...)
		_, err := r.takeQuota(t.Context(), 2)
		r.ok(err)
		r.edit("revisit: 1h\nscope: {max_pages: 3}")
		r.Enter("epoch")
		time.Sleep(recountQuotaAfter + time.Minute)
		if cuts := r.admit(requests("/2")...); len(cuts) != 1 {
			t.Fatalf("the lost places cut %v", cuts)
		}
		r.finish()
		if cuts := r.admit(requests("/2", "/3", "/4")...); len(cuts) != 1 {
			t.Errorf("after the recount, the cuts are %v", cuts)
		}
	})
}

func TestARepairMakesNoLaneForTheCountOfPages(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.advance()
		r.advance(regions.Repair{At: stamp.Now()})
		lanes, err := r.ReadLanes(t.Context(), []string{quotaHost})
		if err != nil || lanes[0].Exists() {
			t.Errorf("the lane is %+v (%v)", lanes[0].Value, err)
		}
	})
}
