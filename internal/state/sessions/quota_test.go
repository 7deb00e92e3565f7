package sessions

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/port/stamp"
)

const quotaOf50 = "    requests_per_account: 50\n"

// exhaust has four workers send requests until no account is left, and counts them.
func (f *fixture) exhaust() int64 {
	var sent atomic.Int64
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			for s, err := f.tryOpen(i % 2); err == nil; s, err = f.tryOpen(i % 2) {
				for err = s.Spend(f.t.Context()); err == nil; err = s.Spend(f.t.Context()) {
					sent.Add(1)
				}
				if !errors.Is(err, ErrQuota) {
					f.t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	return sent.Load()
}

func TestRacingWorkersUseEachQuotaExactlyAndItRenewsAtMidnight(t *testing.T) {
	inBubble(t, quotaOf50, func(t *testing.T, f *fixture) {
		same(t, "requests", f.exhaust(), 100)
		if u := f.unavailable(); !strings.Contains(u.Reason, "quota of 50 requests") {
			t.Errorf("got %v", u)
		}
		time.Sleep(stamp.Now().Midnight().Sub(stamp.Now()))
		same(t, "requests on day two", f.exhaust(), 100)
	})
}

func TestUnsentRequestsAreGivenBack(t *testing.T) {
	inBubble(t, quotaOf50, func(t *testing.T, f *fixture) {
		s := f.open(0)
		f.must(s.Spend(t.Context()))
		f.must(s.Spend(t.Context()))
		s.Refund()
		f.must(s.Close(t.Context()))
		same(t, "requests left", f.exhaust(), 99)
	})
}

func TestRegionsDivideAQuota(t *testing.T) {
	inBubble(t, quotaOf50, func(t *testing.T, f *fixture) {
		f.region = "us-east-1"
		same(t, "requests", f.exhaust(), 50)
	})
}

func TestANewSecretBringsNoNewQuota(t *testing.T) {
	inBubble(t, quotaOf50, func(t *testing.T, f *fixture) {
		f.exhaust()
		f.secrets["env:FIRST"] = `{"username":"ann","password":"another"}`
		f.unavailable()
	})
}
