package sessions

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/port/stamp"
)

func TestOfManyWorkersOneLogsInAndTheRestTakeItsCookies(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		var group sync.WaitGroup
		for range 8 {
			s := f.open(0)
			stale := s.Login()
			for range 4 {
				group.Go(func() {
					if renewed, err := s.Renew(t.Context(), stale, f.accept); !renewed || err != nil {
						t.Errorf("got %v, %v", renewed, err)
					}
					same(t, "cookie", f.cookie(s), "sid=session-number-1")
				})
			}
		}
		group.Wait()
		same(t, "logins", f.logins.Load(), 1)
	})
}

func TestTwoGeosLogInOneAfterTheOtherAndKeepTheirOwnCookies(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		began := time.Now()
		var group sync.WaitGroup
		for _, s := range []*Session{f.open(0), f.open(1)} {
			group.Go(func() { f.logIn(s) })
		}
		group.Wait()
		if time.Since(began) < 2*time.Second {
			t.Error("the logins overlapped")
		}
		if us, de := f.cookie(f.open(0)), f.cookie(f.open(1)); us == de || us == "" || de == "" {
			t.Errorf("us has %q and de %q", us, de)
		}
	})
}

func TestAWorkerThatDiesLoggingInHoldsUpTheNextForOneLoginTime(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		began := time.Now()
		f.must(f.open(0).lock(t.Context(), "dead"))
		f.logIn(f.open(0))
		if waited := time.Since(began); waited < LoginTime || waited > 2*LoginTime {
			t.Errorf("waited %s", waited)
		}
	})
}

func TestALoginThatGaveNoPageIsNotRepeated(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		s := f.logIn(f.open(0))
		renewed, err := s.Renew(t.Context(), s.Login(), f.accept)
		f.must(err)
		same(t, "renewed", renewed, false)
	})
}

func TestALoginIsNotJudgedWhileItsPagesAreUnderWay(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		s := f.logIn(f.open(0))
		go s.Use(s.Login(), func() bool {
			time.Sleep(time.Second)
			return true
		})
		synctest.Wait()
		same(t, "cookie", f.cookie(f.logIn(s)), "sid=session-number-2")
	})
}

func TestAFailingLoginPageIsNotTheAccountsFault(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		s := f.open(0)
		_, err := s.Renew(t.Context(), s.Login(), func(ctx context.Context, _ *Login) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		same(t, "error", err.Error(), context.DeadlineExceeded.Error())
		same(t, "account", f.logIn(f.open(0)).Account, "first")
	})
}

func TestWorkersThatWaitedForARefusedLoginDoNotRepeatIt(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		var group sync.WaitGroup
		for _, s := range []*Session{f.open(0), f.open(0), f.open(1)} {
			group.Go(func() { f.failLogin(s) })
		}
		group.Wait()
		same(t, "logins", f.logins.Load(), 1)
		same(t, "next account", f.open(0).Account, "second")
	})
}

func TestAWrongPasswordIsTriedThreeTimesAndThenWaitsForItsOwner(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		delete(f.secrets, "env:SECOND")
		for _, rest := range []time.Duration{30 * time.Minute, time.Hour, 300 * 24 * time.Hour} {
			f.failLogin(f.open(0))
			time.Sleep(rest - time.Second)
			if u := f.unavailable(); !strings.Contains(u.Reason, "first: its login was refused") || u.Until <= stamp.Now() {
				t.Errorf("got %+v", u)
			}
			time.Sleep(time.Second)
		}
		f.unavailable()
		f.must(f.worker().EndRests(t.Context()))
		f.failLogin(f.open(0))
		f.unavailable()
		f.secrets["env:FIRST"] = `{"username":"ann","password":"corrected"}`
		same(t, "password", f.open(0).Form()["pass"], "corrected")
	})
}

func TestCorrectingThePoolsLoginEndsARest(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		f.failLogin(f.open(0))
		f.crawl.Pools["members"].Login.URL = "https://shop.example/sign-in"
		same(t, "account", f.open(0).Account, "first")
	})
}

func TestALoggedInPageForgivesEarlierRefusals(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		for range 2 * maxFailures {
			f.failLogin(f.open(0))
			time.Sleep(firstRest)
			s := f.logIn(f.open(0))
			same(t, "account", s.Account, "first")
			s.Use(s.Login(), func() bool { return true })
			f.must(s.Close(t.Context()))
		}
	})
}

func TestABadSecretIsNamedAndNeverQuoted(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		for secret, want := range map[string]string{
			`ann:hunter2`:                         "env:FIRST is not JSON",
			`{"username":"ann","pass":"hunter2"}`: `env:FIRST has no "password"`,
		} {
			f.secrets["env:FIRST"] = secret
			err := f.worker().Check(t.Context(), &f.crawl.Shards[0])
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s gave %v", secret, err)
			}
		}
	})
}
