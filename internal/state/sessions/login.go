package sessions

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/budget"
	"trawl/internal/web/cookies"
)

// LoginTime bounds one login, and so how long a dead worker holds up the next.
const LoginTime = 40 * time.Second

// maxSpareLogins is how often in a batch a login that gave no page is repeated.
const maxSpareLogins = 2

// ErrAccount ends a batch whose account has been put to rest. The next takes another account.
var ErrAccount = errors.New("the account can't log in")

// Login is one login's cookies and token, or an anonymous visitor's. Each has its own jar,
// so that a late answer to a request of the last login can't spoil the next.
type Login struct {
	Jar *cookies.Jar

	id string
	// gave names the cookies that it began with.
	gave []string
	// mu guards held.
	mu   sync.Mutex
	held held
	// fresh is set when this session logged in itself, and worked once a page has shown it.
	fresh  bool
	worked atomic.Bool
	// asking counts the pages that are being fetched with it.
	asking atomic.Int64
	// blamed is set once a page has failed on it.
	blamed atomic.Bool
}

// GiveUp notes that a page has failed although this login was new.
func (l *Login) GiveUp() { l.blamed.Store(true) }

// Login returns the current login.
func (s *Session) Login() *Login {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// untried reports whether this session made the login, and no page has come with it yet.
func (l *Login) untried() bool { return l.fresh && !l.worked.Load() }

// begins reports whether pages must wait for a login or a setup.
func (s *Session) begins() bool { return s.pool.Login != nil || len(s.setup) > 0 }

// NeedsLogin reports whether the session has yet to log in or send its setup, or knows that it must again.
// A login that was only just made gets its try, however soon it expires.
func (s *Session) NeedsLogin(l *Login) bool {
	return s.begins() && (l.id == "" || !l.untried() && (l.tokenIsDue() || l.setupLapsed()))
}

// Use runs fetch, which asks for one page with a login and reports whether the site honoured it.
func (s *Session) Use(l *Login, fetch func() (worked bool)) {
	if s.Account == "" && !s.begins() {
		fetch()
		return
	}
	l.asking.Add(1)
	defer l.asking.Add(-1)
	if fetch() && !l.worked.Swap(true) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.proven = true
	}
}

// useless reports whether a login that this session made has given no page. A
// refusal comes back sooner than a page does, so it waits for those under way.
func (l *Login) useless(ctx context.Context) (bool, error) {
	for l.untried() && l.asking.Load() > 0 {
		if err := stamp.Sleep(ctx, 5*time.Millisecond); err != nil {
			return false, err
		}
	}
	return l.untried(), nil
}

// Proven reports whether the account's secret has ever given a logged-in page.
func (s *Session) Proven(ctx context.Context) (bool, error) {
	s.mu.Lock()
	proven := s.proven
	s.mu.Unlock()
	err := s.updateAccount(ctx, func(a *Account) bool {
		proven = proven || a.Proven
		return false
	})
	return proven, err
}

// Form fills the account's username and password into the pool's form.
func (s *Session) Form() map[string]string {
	fill := strings.NewReplacer("{username}", s.login.Username, "{password}", s.login.Password)
	form := map[string]string{}
	for name, value := range s.pool.Login.Form {
		form[name] = fill.Replace(value)
	}
	return form
}

// Submit logs in, and sends the setup, with a new Login. Refusal says why the site turned the account
// down; err is a failure that is not the account's.
type Submit func(ctx context.Context, login *Login) (refusal string, err error)

// Renew replaces a login that the site no longer honours, and reports whether
// there is a newer one to try. Of all the workers that notice, one logs in and the
// others take its cookies.
func (s *Session) Renew(ctx context.Context, stale *Login, submit Submit) (bool, error) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	switch {
	case s.Login() != stale:
		return true, nil
	case s.failed != nil:
		return false, s.failed
	case !s.begins():
		return false, nil
	}
	if hopeless, err := s.hopeless(ctx, stale); hopeless || err != nil {
		return false, err
	}
	login, err := s.renew(ctx, stale, submit)
	s.failed = err
	if err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = login
	return true, nil
}

// hopeless reports whether logging in again would fare no better than it just did.
// The first page to fail may itself have ended the login, as a disguised logout
// link does, so the pages after it get a few more. The caller holds the turn.
func (s *Session) hopeless(ctx context.Context, stale *Login) (bool, error) {
	if useless, err := stale.useless(ctx); !useless || err != nil {
		return false, err
	}
	if !stale.blamed.Swap(true) || s.spareLogins == maxSpareLogins {
		return true, nil
	}
	proven, err := s.Proven(ctx)
	s.spareLogins++
	return !proven, err
}

func (s *Session) renew(ctx context.Context, stale *Login, submit Submit) (login *Login, err error) {
	me := table.NewID()
	if err := s.lock(ctx, me); err != nil {
		return nil, err
	}
	defer func() {
		err = errors.Join(err, s.updateAccount(budget.Closing(ctx), func(a *Account) bool {
			mine := a.LoginBy == me
			a.LoginBy, a.LoginUntil = "", 0
			return mine
		}))
	}()
	login, err = s.load(ctx)
	if err != nil || login.id != stale.id && !s.NeedsLogin(login) {
		return login, err
	}
	login = &Login{Jar: cookies.New(slices.Clone(s.base), s.spared(nil)...), id: me, fresh: true}
	timed, cancel := context.WithTimeout(ctx, LoginTime)
	defer cancel()
	login.Jar.BeginLogin()
	refusal, err := submit(timed, login)
	login.gave = login.Jar.EndLogin(time.Now())
	if refusal != "" {
		return nil, errors.Join(ErrAccount, s.Fail(budget.Closing(ctx), refusal))
	}
	if err != nil {
		return nil, err
	}
	return login, s.save(budget.Closing(ctx), login, true)
}

// lock waits until no one else is logging in with the account.
func (s *Session) lock(ctx context.Context, me string) error {
	for try := 0; ; try++ {
		var mine, resting bool
		err := s.updateAccount(ctx, func(a *Account) bool {
			resting = a.Resting() != ""
			mine = !resting && (a.LoginBy == me || stamp.Now() >= a.LoginUntil)
			if mine {
				a.LoginBy, a.LoginUntil = me, stamp.Now().Add(LoginTime+5*time.Second)
			}
			return mine
		})
		if err != nil || mine {
			return err
		}
		if resting {
			return ErrAccount
		}
		if err := stamp.BackOff(ctx, 20*time.Millisecond, try); err != nil {
			return err
		}
	}
}
