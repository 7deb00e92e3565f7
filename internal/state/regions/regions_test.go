package regions

import (
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/memory"
)

// deployment is regions a, b and c on tables that replicate at once. Package sim adds the lag.
type deployment struct {
	t        *testing.T
	shard    *crawl.Shard
	controls map[string]*Control
}

func newDeployment(t *testing.T) *deployment {
	c := &crawl.Crawl{Name: "t", Shards: []crawl.Shard{{Geo: "us", Pool: "default", Region: "a", Failover: []string{"b", "c"}}}}
	d, store := &deployment{t: t, shard: &c.Shards[0], controls: map[string]*Control{}}, memory.New()
	for _, region := range []string{"a", "b", "c"} {
		d.controls[region] = New(store, c, region, "a")
	}
	return d
}

func withDeployment(t *testing.T, test func(*deployment)) {
	synctest.Test(t, func(t *testing.T) {
		d := newDeployment(t)
		d.run(3, "a", "b", "c")
		test(d)
	})
}

// run ticks the live regions for some minutes, and checks that never two may work.
func (d *deployment) run(minutes int, live ...string) {
	for range minutes {
		time.Sleep(time.Minute)
		for _, region := range live {
			if err := d.controls[region].Tick(d.t.Context(), ""); err != nil {
				d.t.Fatal(err)
			}
		}
		if working := d.working(); len(working) > 1 {
			d.t.Fatalf("%s may all work", working)
		}
	}
}

func (d *deployment) view(region string) *View {
	v, err := d.controls[region].refresh(d.t.Context())
	if err != nil {
		d.t.Fatal(err)
	}
	return v
}

func (d *deployment) working() (regions string) {
	for region := range d.controls {
		if d.view(region).Barred(d.shard) == "" {
			regions += region
		}
	}
	return regions
}

func (d *deployment) want(owner, working string) {
	d.t.Helper()
	if got := d.view("c").Owner(d.shard); got != owner || d.working() != working {
		d.t.Fatalf("%q owns the shard and %q works on it, want %q and %q", got, d.working(), owner, working)
	}
}

func TestTheFirstLiveStandbyTakesOverWaitsAndRepairs(t *testing.T) {
	for standby, live := range map[string][]string{"b": {"c", "b"}, "c": {"c"}} {
		withDeployment(t, func(d *deployment) {
			d.want("a", "a")
			lastHeard := stamp.Now()
			d.run(5, live...)
			d.want("a", "")
			d.run(4, live...)
			d.want(standby, "")
			d.run(1, live...)
			d.want(standby, standby)
			if repairs := d.view(standby).Repairs(d.shard); len(repairs) != 1 || repairs[0].Since != lastHeard.Add(-MaxLag) {
				d.t.Errorf("repairs: %+v", repairs)
			}
		})
	}
}

func TestARegionThatReturnsCausesARepairAndStaysAStandby(t *testing.T) {
	withDeployment(t, func(d *deployment) {
		d.run(15, "b", "c")
		back := stamp.Now()
		d.run(6, "a", "b", "c")
		d.want("b", "b")
		if repairs := d.view("b").Repairs(d.shard); len(repairs) != 2 || repairs[1].At < back.Add(Handover) {
			d.t.Errorf("repairs: %+v", repairs)
		}
	})
}

func TestAnOwnerWaitsAfterAGapInItsOwnHeartbeat(t *testing.T) {
	withDeployment(t, func(d *deployment) {
		d.run(3, "b", "c")
		d.run(4, "a", "b", "c")
		d.want("a", "")
		d.run(1, "a", "b", "c")
		d.want("a", "a")
	})
}

func TestNoOneTakesOverAfterAnOutageOfAllRegions(t *testing.T) {
	withDeployment(t, func(d *deployment) {
		time.Sleep(time.Hour)
		d.run(10, "c", "b", "a")
		d.want("a", "a")
	})
}

func TestAShardHandedToADeadRegionComesBack(t *testing.T) {
	withDeployment(t, func(d *deployment) {
		if err := d.controls["a"].Failover(d.t.Context(), d.shard, "b"); err != nil {
			d.t.Fatal(err)
		}
		d.want("b", "")
		d.run(10, "a")
		d.want("a", "a")
	})
}
