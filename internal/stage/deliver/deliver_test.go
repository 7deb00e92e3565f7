package deliver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
	"trawl/shared"
)

const (
	hook     = `{name: hook, webhook: 'https://hooks.example/'}`
	database = `{name: db, postgres: 'postgres://db.example/prices'}`
)

func withShop(t *testing.T, outputs string, test func(*shop)) {
	synctest.Test(t, func(t *testing.T) { test(newShop(t, outputs)) })
}

func TestOutputMissesNothingThoughItsDelivererStartsLate(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 2, "10")
		s.sell(1, 2, "9")
		time.Sleep(3 * time.Hour)
		s.edit(hook)
		s.tickFor(5 * time.Minute)
		s.expect("hook", "new S0 v1", "new S1 v1", "changed S1 v2")
	})
}

func TestAddedOutputStartsFromThenAndADatabaseGetsTheRecordsAsTheyWere(t *testing.T) {
	withShop(t, "[]", func(s *shop) {
		s.sell(0, 2, "10")
		s.edit("[" + hook + ", " + database + "]")
		s.must(s.stage.State.Outputs.Enroll(s.t.Context()))
		s.sell(1, 3, "9")
		time.Sleep(time.Second)
		s.drain()
		s.expect("hook", "changed S1 v2", "new S2 v1")
		s.expect("db", "changed S1 v2", "new S2 v1", "existing S0 v1", "existing S1 v1")

		s.edit(strings.Replace(database, "prices", "other", 1))
		clear(s.events)
		s.drain()
		s.expect("db", "existing S0 v1", "existing S1 v2", "existing S2 v1")
	})
}

func TestSlowCopyGoesOnOverManyTicksAndIsRefreshedDaily(t *testing.T) {
	withShop(t, "[]", func(s *shop) {
		s.sell(0, 5000, "10")
		s.edit(database)
		s.answer = func(ctx context.Context, _ string, _ []shared.Event) error { return stamp.Sleep(ctx, 15*time.Second) }
		s.tickFor(time.Minute)
		if !s.status(0).Copying {
			t.Fatal("the copy ended within one tick, so the test shows nothing")
		}
		s.tickFor(23 * time.Hour)
		s.expectCount("db", 5000)
		early := len(s.refreshed)
		s.tickFor(2 * time.Hour)
		if early != 0 || len(s.refreshed) != 5000 || s.status(0).Copying {
			t.Errorf("%d records were refreshed within the day, and %d after it", early, len(s.refreshed))
		}
	})
}

func TestHangingReceiverHoldsUpNeitherTheOthersNorTheExit(t *testing.T) {
	withShop(t, "["+hook+", {name: dead, webhook: 'https://dead.example/'}]", func(s *shop) {
		s.answer = func(ctx context.Context, output string, _ []shared.Event) error {
			if output == "dead" {
				<-ctx.Done()
			}
			return ctx.Err()
		}
		var crawled time.Time
		s.must(s.stage.During(s.t.Context(), func() error {
			for i := range 60 {
				s.sell(i, i+1, "10")
				time.Sleep(2 * time.Second)
				s.expectCount("hook", i+1)
			}
			crawled = time.Now()
			return nil
		}))
		if status := s.status(1); time.Since(crawled) > exitPatience+RequestTime || status.Backlog != 60 || status.RetryAt == 0 {
			t.Errorf("the exit took %s, with the status %+v", time.Since(crawled), status)
		}

		s.answer = nil
		s.drain()
		s.expectCount("dead", 60)
		if status := s.status(1); status.Backlog != 0 || status.RetryAt != 0 || status.LastError == "" {
			t.Errorf("after recovering: %+v", status)
		}
	})
}

func TestFailuresBackOffAndRaiseTheAlarmUntilTheReceiverIsBack(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1, "10")
		s.answer = func(context.Context, string, []shared.Event) error { return errors.New("503") }
		if early, late := s.tickFor(20*time.Minute), s.tickFor(40*time.Minute); !early || late || len(s.requests["hook"]) > 20 {
			t.Errorf("well after 20 minutes: %t; after an hour: %t, with %d requests", early, late, len(s.requests["hook"]))
		}
		s.answer = nil
		if !s.tickFor(7 * time.Minute) {
			t.Error("the alarm outlasts the recovery")
		}
		s.expect("hook", "new S0 v1")
	})
}

func TestRetryAfterBindsEvenTheNextProcess(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1, "10")
		s.answer = func(context.Context, string, []shared.Event) error {
			return &Error{Message: "429", RetryAfter: time.Hour}
		}
		s.drain()
		s.answer = nil
		s.edit(hook)
		s.must(s.stage.During(s.t.Context(), func() error { return nil }))
		s.tickFor(62 * time.Minute)
		if times := s.requests["hook"]; len(times) != 2 || times[1].Sub(times[0]) < time.Hour {
			t.Errorf("requests at %v", times)
		}
	})
}

func TestRetryAfterDoesNotBindANewAddress(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1, "10")
		s.answer = func(context.Context, string, []shared.Event) error {
			return &Error{Message: "429", RetryAfter: time.Hour}
		}
		s.drain()
		s.answer = nil
		s.edit(strings.Replace(hook, "hooks", "other", 1))
		s.drain()
		s.expect("hook", "new S0 v1")
	})
}

func TestRefusedEventIsSetAsideAloneAndCanBeReplayed(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 250, "10")
		s.answer = func(_ context.Context, _ string, events []shared.Event) error {
			if slices.ContainsFunc(events, func(e shared.Event) bool { return e.Record.ID == "S77" }) {
				return &Error{Message: "422", Refused: true}
			}
			return nil
		}
		well, status := s.tickFor(time.Minute), s.status(0)
		s.expectCount("hook", 249)
		if well || status.Backlog != 0 || status.SetAside != 1 || !strings.Contains(status.Refusals[0].Record, "S77") || len(s.requests["hook"]) > 30 {
			t.Errorf("well: %t, after %d requests: %+v", well, len(s.requests["hook"]), status)
		}

		s.answer = nil
		clear(s.events)
		s.must(s.stage.State.Outputs.Replay(s.t.Context(), &s.stage.State.Crawl.Outputs[0], status.SetAsideSince))
		if !s.tickFor(3*time.Minute) || s.status(0).SetAside != 0 {
			t.Errorf("after the replay: %+v", s.status(0))
		}
		s.expectCount("hook", 250)
	})
}

func TestReplayFromALaterTimeSkipsNothingThatWaits(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1, "10")
		time.Sleep(time.Hour)
		s.must(s.stage.State.Outputs.Replay(s.t.Context(), &s.stage.State.Crawl.Outputs[0], stamp.Now().Add(-time.Minute)))
		s.drain()
		s.expect("hook", "new S0 v1")
	})
}

func TestSlowReceiverGetsEachEventOnceOverManyTicksAndNoShardStarves(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1000, "10")
		s.must(s.store(1, 0, 1, "10"))
		s.answer = func(ctx context.Context, _ string, _ []shared.Event) error { return stamp.Sleep(ctx, 19*time.Second) }
		s.tickFor(2 * time.Minute)
		if !slices.ContainsFunc(s.events["hook"], func(e shared.Event) bool { return e.Record.Geo == "de" }) {
			t.Error("the small shard waits behind the large one")
		}
		s.tickFor(10 * time.Minute)
		s.expectCount("hook", 1001)
	})
}

func TestTwoDeliverersDoNotBothSend(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 300, "10")
		s.answer = func(ctx context.Context, _ string, _ []shared.Event) error { return stamp.Sleep(ctx, 4*time.Second) }
		var both sync.WaitGroup
		both.Go(func() { s.tickFor(time.Minute) })
		both.Go(func() { s.tickFor(time.Minute) })
		both.Wait()
		s.expectCount("hook", 300)
	})
}

func TestSpentBudgetDoesNotStopDelivery(t *testing.T) {
	withShop(t, hook+"\nbudget: {writes_per_day: 150}", func(s *shop) {
		stored := 0
		for !errors.Is(s.store(0, stored, stored+1, "10"), budget.ErrSpent) {
			stored++
		}
		s.drain()
		s.expectCount("hook", max(stored, 1))
	})
}

func TestConditionFiltersAndAnEventThatItFailsOnIsSetAside(t *testing.T) {
	withShop(t, `{name: hook, webhook: 'https://hooks.example/', when: 'new.price / old.price < 0.95'}`, func(s *shop) {
		for i, prices := range [][2]string{{"10", "9"}, {"0", "5"}, {"10", "9.50"}} {
			s.sell(i, i+1, prices[0])
			s.sell(i, i+1, prices[1])
		}
		s.drain()
		s.expect("hook", "changed S0 v2")
		if status := s.status(0); status.Backlog != 0 || status.SetAside != 1 || status.Refusals[0].Reason != "when: division by zero" {
			t.Errorf("%+v", status)
		}
	})
}

func TestEveryGathersChangesButNotPastTheExit(t *testing.T) {
	withShop(t, `{name: lake, files: 's3://lake/', every: 1h}`, func(s *shop) {
		s.must(s.stage.State.Outputs.Enroll(s.t.Context()))
		for i := range 150 {
			s.sell(i, i+1, "10")
			s.tickFor(time.Minute)
		}
		s.drain()
		s.expectCount("lake", 150)
		if n := len(s.requests["lake"]); n != 4 {
			t.Errorf("%d deliveries in two and a half hours, want one at the start, two on the hour and one at the exit", n)
		}
	})
}

func TestChangesThatExpireUndeliveredAreReported(t *testing.T) {
	withShop(t, hook, func(s *shop) {
		s.sell(0, 1, "10")
		time.Sleep(32 * 24 * time.Hour)
		s.sell(1, 2, "10")
		if well := s.tickFor(time.Minute); well || s.status(0).Gap == "" {
			t.Errorf("well: %t; %+v", well, s.status(0))
		}
		s.expect("hook", "new S1 v1")
	})
}

func TestLongFirstCrawlIsAFewSlackMessagesAndADropIsNotKeptWaiting(t *testing.T) {
	withShop(t, `{name: team, slack: 'https://hooks.example/'}`, func(s *shop) {
		// 100,000 products at the default request a second take this many minutes.
		const minutes = 1667
		for i := range minutes {
			s.sell(2*i, 2*i+2, "10")
			s.tickFor(time.Minute)
		}
		s.sell(0, 1, "9.90")
		s.tickFor(16 * time.Minute)
		last := s.posts[len(s.posts)-1]
		if len(s.posts) > 10 || !strings.Contains(last, "\n• changed S0 (us): price 10 → 9.90 https://shop.example/\n") {
			t.Errorf("%d messages, ending with:\n%s", len(s.posts), last)
		}
		if status := s.status(0); status.Delivered != 2*minutes+1 || status.Backlog != 0 {
			t.Errorf("%+v", status)
		}
	})
}

func TestScrapedTextCannotMentionOrLinkInSlack(t *testing.T) {
	const hostile = "<!channel> @here #all <https://a.example|b> c.com\n& d@e.fr"
	line := digestLine(shared.Event{
		Kind:    shared.Changed,
		Record:  shared.Record{ID: hostile, Geo: "de", URL: "https://shop.example/p?a=1&b=@here", Fields: fmt.Appendf(nil, `{"name":%q}`, "x"+hostile)},
		Changes: map[string]shared.Change{"note": {Old: []byte("null"), New: fmt.Appendf(nil, "[%q]", hostile)}},
	})
	text, ownPage := strings.CutSuffix(line, " https://shop.example/p?a=1&amp;b=%40here")
	for _, live := range []string{"<", ">", "@here", "@e", "#all", "://", ".com", ".example", "\n", "& "} {
		if !ownPage || strings.Contains(text, live) {
			t.Errorf("%q is in %q", live, line)
		}
	}
}
