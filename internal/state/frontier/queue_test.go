package frontier

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/regions"
)

func TestHigherPriorityAndThenSmallerDepthGoFirst(t *testing.T) {
	withRig(t, "", func(_ *testing.T, r *rig) {
		all := requests("/low", "/deep", "/shallow", "/urgent")
		all[0].Priority, all[1].Depth, all[2].Depth = -5, 10, 9
		all[3].Priority, all[3].Depth = 2, 50
		for _, request := range all {
			r.admit(request)
		}
		r.want(r.lease(9), "/urgent", "/shallow", "/deep", "/low")
	})
}

func TestKnownLinksCostNoWrite(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a", "/a?utm_source=x", "/b")...)
		before := r.table.writes
		r.edit("") // A cold worker, with nothing cached.
		r.admit(requests("/b", "/a")...)
		if r.table.writes != before {
			t.Errorf("%d writes", r.table.writes-before)
		}
		r.want(r.lease(9), "/a", "/b")
	})
}

func TestChunksGiveBackWhatWasPacked(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		all := []Request{
			{URL: "http://shop.test/a", Parent: "http://shop.test/"},
			{URL: "https://shop.test/b", Parent: "http://shop.test/"},
			{URL: "http://shop.test//c"},
			{URL: "http://shop.test/d", Parent: "http://shop.test.example/", Carry: map[string]string{"k": "v"}},
			{URL: "http://shop.test/" + strings.Repeat("long/", 1000), Method: "POST", Body: "{}"},
		}
		r.admit(all...)
		// With their items gone, the entries are all that is left.
		_, err := table.Purge(t.Context(), r.table, table.Frontier, "", func(k table.Key) bool { return strings.HasPrefix(k.SK, pagePrefix) })
		r.ok(err)
		var got []Request
		for _, task := range r.lease(9).Tasks {
			got = append(got, task.Request)
		}
		if !reflect.DeepEqual(got, all) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestMaxPagesIsExactAcrossWorkers(t *testing.T) {
	const settings = "scope: {max_pages: 5}"
	withRig(t, settings, func(t *testing.T, r *rig) {
		r.admit(requests("/1", "/2", "/3")...)
		time.Sleep(time.Second)
		r.edit(settings)
		if cuts := r.admit(requests("/3", "/4", "/5", "/6", "/7")...); len(cuts) != 2 || cuts[0].Reason != ReasonMaxPages {
			t.Errorf("cuts: %v", cuts)
		}
		r.want(r.lease(9), "/1", "/2", "/3", "/4", "/5")
	})
}

func TestAShorterPathReopensAPageUnderMaxDepth(t *testing.T) {
	withRig(t, "scope: {max_depth: 3}", func(t *testing.T, r *rig) {
		link := requests("/a")[0]
		link.Depth = 3
		r.admit(link)
		r.finish()
		link.Depth = 1
		r.admit(link)
		if lease := r.lease(1); lease == nil || lease.Tasks[0].Request.Depth != 1 {
			t.Errorf("got %+v", lease)
		}
	})
}

func TestRepairRebuildsLostChunksAndLanes(t *testing.T) {
	withRig(t, "revisit: 1h", func(t *testing.T, r *rig) {
		r.advance()
		r.finish()
		r.admit(requests("/a", "/b")...)
		_, err := table.Purge(t.Context(), r.table, table.Frontier, "", func(k table.Key) bool {
			return strings.HasPrefix(k.SK, "queue#") || strings.HasPrefix(k.SK, lanePrefix)
		})
		r.ok(err)
		r.advance(regions.Repair{At: stamp.Now()})
		if counts := r.lane().Value.Counts; counts[Pending] != 2 || counts[Done] != 1 {
			t.Errorf("counts: %v", counts)
		}
		if got := r.finish(); !slices.Equal(got, []string{"/a", "/b"}) {
			t.Errorf("at once: %v", got)
		}
		time.Sleep(70 * time.Minute)
		if got := r.finish(); !slices.Equal(got, []string{"/", "/a", "/b"}) {
			t.Errorf("an hour later: %v", got)
		}
	})
}

func TestRepairRefetchesWithoutValidatorsWhatWasStoredSince(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.advance()
		r.finish()
		time.Sleep(time.Hour)
		since := stamp.Now()
		r.admit(requests("/recent")...)
		lease := r.lease(1)
		outcomes := observe(lease, Fetched)
		outcomes[0].ETag = `"1"`
		r.store(lease, outcomes)
		r.advance(regions.Repair{At: stamp.Now(), Since: since})
		lease = r.lease(9)
		r.want(lease, "/recent")
		if lease.Tasks[0].ETag != "" {
			t.Error("it kept its validator")
		}
	})
}

func TestEditingRevisitReschedulesFinishedPages(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.advance()
		r.finish()
		for _, step := range []struct {
			revisit string
			after   time.Duration
			want    int
		}{{"1h", 2 * time.Hour, 1}, {"9h", 2 * time.Hour, 0}, {"9h", 8 * time.Hour, 1}, {"1m", 2 * time.Minute, 1}, {"never", 20 * time.Hour, 0}} {
			r.edit("revisit: " + step.revisit)
			r.advance()
			time.Sleep(step.after)
			if got := r.finish(); len(got) != step.want {
				t.Fatalf("%+v: fetched %v", step, got)
			}
		}
	})
}

func TestPostedURLsAreAdmittedByTheOwner(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.ok(r.Post(t.Context(), requests("/a", "/a", "/b")))
		r.advance()
		if got := r.finish(); !slices.Equal(got, []string{"/", "/a", "/b"}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestTheCacheKeepsWhatFitsAndForgetsWithItsEpoch(t *testing.T) {
	var k known
	const n = 200_000
	for i := range n {
		k.add(host, fmt.Sprint("/", i), i%200)
	}
	found := 0
	for i := range 2 * n {
		depth, ok := k.depth(host, fmt.Sprint("/", i))
		if ok && (i >= n || depth != i%200) {
			t.Fatalf("it claims to know /%d at depth %d", i, depth)
		}
		if ok {
			found++
		}
	}
	if found < n*99/100 {
		t.Errorf("it kept %d of %d", found, n)
	}
	k.enter("new")
	if _, ok := k.depth(host, "/1"); ok {
		t.Error("it remembers the last epoch")
	}
}

func TestAFunctionLeavesTheLinksThatItHasNoTimeForToClaim(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		const links = 3000
		var all []Request
		for i := range links {
			all = append(all, requests(fmt.Sprint("/", i))...)
		}
		r.table.before = func(table.Write) error { time.Sleep(50 * time.Millisecond); return nil }
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		update := r.Begin(LeaseRef{})
		update.AdmitUntil = stamp.Now().Add(30 * time.Second)
		if _, err := update.Admit(ctx, all); err != nil || ctx.Err() != nil {
			t.Fatal(err, ctx.Err())
		}
		r.table.before = nil
		r.advance()
		if r.lane().Value.Counts[Pending] != links+1 {
			t.Errorf("counts: %v", r.lane().Value.Counts)
		}
	})
}

func TestABatchOfLargeRevisitsReadsLittleThatItCannotTake(t *testing.T) {
	withRig(t, "revisit: 1h\nbudget: {rewrite_unchanged: 30d}", func(t *testing.T, r *rig) {
		for i := range 900 {
			r.admit(requests(fmt.Sprintf("/%03d/%s", i, strings.Repeat("x", 900)))...)
		}
		r.finish()
		time.Sleep(2 * time.Hour)
		r.table.reads = 0
		if tasks := len(r.lease(MaxBatch).Tasks); tasks < 300 || tasks > 600 || r.table.reads > tasks+20 {
			t.Errorf("%d items were read for %d tasks", r.table.reads, tasks)
		}
	})
}
