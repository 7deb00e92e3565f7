package frontier

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// These are the protocol's numbered rules, as docs/design.md lists them. The parts
// of rules 2 and 8 that fetch keeps are tested in package sim.

func TestRule1AURLIsNeverDueLaterThanItsChunk(t *testing.T) {
	withRig(t, "revisit: 1h", func(t *testing.T, r *rig) {
		// The clock moves between any two writes.
		r.table.before = func(table.Write) error { time.Sleep(time.Second); return nil }
		r.admit(requests("/a", "/b", "/c")...)
		lease := r.lease(2)
		r.want(lease, "/a", "/b")
		r.store(lease, observe(lease, Retry))
		time.Sleep(time.Minute)
		for round := range 2 {
			if got := r.finish(); !slices.Equal(got, []string{"/a", "/b", "/c"}) {
				t.Errorf("round %d fetched %v: an entry was dropped", round, got)
			}
			time.Sleep(2 * time.Hour)
		}
	})
}

func TestRule2OnlyOneDeliveryStartsALease(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		lease, rival := r.lease(1), false
		r.table.once(lanePrefix, func() error { rival = r.start(lease); return nil })
		if mine := r.start(lease); mine || !rival || r.start(lease) {
			t.Errorf("the copy that wrote first must be the only one to start: first %t, second %t", rival, mine)
		}
	})
}

func TestRule2AReplacedLeaseDoesNotStart(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		old := r.lease(1)
		time.Sleep(pastExpiry)
		if current := r.lease(1); r.start(old) || !r.start(current) {
			t.Error("the old lease started, or the new one did not")
		}
	})
}

func TestRule3AnExpiredLeaseDelaysTheNextRequestPastItsDeadline(t *testing.T) {
	withRig(t, "politeness: {rate: 6/h}", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		lease := r.lease(1)
		r.start(lease)
		time.Sleep(pastExpiry)
		r.want(r.lease(1))
		if next, want := r.lane().Value.NextRequest, lease.Deadline.Add(10*time.Minute); next < want {
			t.Errorf("the next request is at %s, want %s at the earliest", next, want)
		}
	})
}

func TestRule4AWakeDuringReleaseIsNotLost(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		lease := r.lease(1)
		update := r.Begin(lease.LeaseRef)
		r.ok(update.Complete(t.Context(), observe(lease, Fetched)))
		// Release has read the queue and found it empty when another lane's link arrives.
		r.table.once(lanePrefix, func() error { r.admit(requests("/late")...); return nil })
		r.ok(update.Release(t.Context(), Report{}))
		r.want(r.lease(9), "/late")
	})
}

func TestRule5ARedeliveredFailureCountsOnce(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		lease := r.lease(1)
		failure := observe(lease, Retry)
		for range 5 {
			r.store(lease, failure)
		}
		if page := r.page("/a"); page.Attempts != 1 || page.State != Pending {
			t.Errorf("got %d attempts and state %s", page.Attempts, page.State)
		}
	})
}

func TestRule6ALateFailureDoesNotReopenAFinishedURL(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		first := r.lease(1)
		success := observe(first, Fetched)
		time.Sleep(pastExpiry)
		second := r.lease(1)
		failure := observe(second, Retry)
		r.store(first, success)
		r.store(second, failure)
		if page := r.page("/a"); page.State != Done || page.Due != 0 {
			t.Errorf("got %+v", page)
		}
	})
}

// crashOn runs leases until nothing is due. One that holds the path dies.
func (r *rig) crashOn(path string) (deaths int) {
	for lease := r.lease(MaxBatch); lease != nil; lease = r.lease(MaxBatch) {
		r.start(lease)
		if !slices.Contains(paths(lease), path) {
			r.store(lease, observe(lease, Fetched))
		} else {
			deaths++
		}
		if deaths > 50 {
			r.t.Fatal("the page was never found out")
		}
		time.Sleep(pastExpiry)
	}
	return deaths
}

func TestRule7APageThatKillsItsWorkerFailsAloneAndIsTriedTwiceMore(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		for i := range 40 {
			r.admit(requests(fmt.Sprint("/", i))...)
		}
		r.crashOn("/23")
		if counts := r.lane().Value.Counts; counts[Done] != 39 || r.page("/23").State != Failed || r.page("/23").Strikes != maxStrikes {
			t.Fatalf("got %v and %+v", counts, r.page("/23"))
		}
		for _, want := range []int{1, 1, 0} {
			time.Sleep(crashRetryWait)
			if got := r.crashOn("/23"); got != want {
				t.Fatalf("an appeal ran %d times, want %d", got, want)
			}
		}
	})
}

func TestRule7LeasesThatNeverStartedBlameNoPage(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		r.start(r.lease(1))
		for range 10 {
			time.Sleep(pastExpiry)
			r.want(r.lease(9), "/a")
		}
		if page := r.page("/a"); page.Strikes != 0 {
			t.Errorf("got %d strikes", page.Strikes)
		}
	})
}

func TestLateResultIsStoredWhereNothingNewerExists(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		first := r.lease(1)
		success := observe(first, Fetched)
		time.Sleep(pastExpiry)
		second := r.lease(1)
		r.store(second, observe(second, Retry))
		r.store(first, success)
		time.Sleep(time.Hour)
		r.want(r.lease(1))
		if r.page("/a").State != Done {
			t.Errorf("got %+v", r.page("/a"))
		}
	})
}

func TestACrashAtAnyWriteOfAStoreLosesNothing(t *testing.T) {
	for crashAt, finished := 0, false; !finished; crashAt++ {
		withRig(t, "revisit: 1h", func(t *testing.T, r *rig) {
			r.admit(requests("/a", "/b")...)
			lease, writes := r.lease(9), 0
			r.table.before = func(table.Write) error {
				writes++
				if writes > crashAt {
					return errors.New("dead")
				}
				return nil
			}
			update := r.Begin(lease.LeaseRef)
			_, err := update.Admit(t.Context(), requests("/c"))
			linked := err == nil
			finished = linked && update.Complete(t.Context(), observe(lease, Fetched)) == nil && update.Release(t.Context(), Report{}) == nil

			r.table.before = nil
			r.edit("revisit: 1h")
			time.Sleep(2 * time.Hour)
			if got := r.finish(); !slices.Contains(got, "/a") || !slices.Contains(got, "/b") || linked && !slices.Contains(got, "/c") {
				t.Errorf("after a crash at write %d only %v were still queued", crashAt, got)
			}
		})
	}
}

func TestAReopenedURLSurvivesAPopBeforeItsItemIsWritten(t *testing.T) {
	withRig(t, "", func(t *testing.T, r *rig) {
		r.admit(requests("/a")...)
		r.finish()
		time.Sleep(time.Second)
		var early *Lease
		r.table.once(pagePrefix, func() error { early = r.lease(1); return nil })
		_, err := r.Recrawl(t.Context(), func(*Page, weburl.URL) bool { return true })
		r.ok(err)
		r.want(early, "/a")
		r.store(early, observe(early, Fetched))
		r.finish()
		if r.page("/a").State != Done || r.page("/a").Fetched < stamp.Now().Add(-time.Second) {
			t.Errorf("got %+v", r.page("/a"))
		}
	})
}
