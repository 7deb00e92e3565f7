package sessions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// An account rests after a refused login, twice as long each time, and after
	// maxFailures until its secret or the pool's login changes, or the crawl is resumed.
	firstRest   = 30 * time.Minute
	maxFailures = 3
	// topUp is how much quota a batch asks for beyond its pages: redirects and logins count too.
	topUp = 4
)

// ErrQuota ends a batch whose account has had its day's requests. The next takes another account.
var ErrQuota = errors.New("the account's daily quota is used")

// Account is an account's health and quota, which all the pool's geos share.
type Account struct {
	Pool string `json:"pool"`
	Name string `json:"name"`
	// Secret is a keyed digest, which shows when the secret or the pool's login was changed.
	Secret string `json:"secret"`
	// Used counts the requests of Day, or those reserved for it.
	Day  string `json:"day,omitempty"`
	Used int    `json:"used,omitempty"`
	// Proven is set once a page has come back logged in with this secret.
	Proven    bool       `json:"proven,omitempty"`
	Failures  int        `json:"failures,omitempty"`
	RestUntil stamp.Time `json:"rest_until,omitempty"`
	Reason    string     `json:"reason,omitempty"`
	// LoginBy is the session that is logging in, until LoginUntil.
	LoginBy    string     `json:"login_by,omitempty"`
	LoginUntil stamp.Time `json:"login_until,omitempty"`
}

// Resting says why the account is not used now. It is empty when it can be.
func (a *Account) Resting() string {
	switch {
	case a.Failures >= maxFailures:
		return fmt.Sprintf("%s, %d times; correct its secret or the pool's login, or try again with `trawl resume`", a.Reason, a.Failures)
	case stamp.Now() < a.RestUntil:
		return fmt.Sprintf("%s; it rests until %s, unless you correct its secret or the pool's login", a.Reason, a.RestUntil)
	}
	return ""
}

type credentials struct {
	Username, Password, Proxy string
	secret, digest            string
}

func (s *Store) accountKey(pool, name string) table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$accounts"), SK: table.Join(pool, name)}
}

func (s *Session) credentials(ctx context.Context, account crawl.Account) (c credentials, err error) {
	c.secret, err = s.store.secrets.Get(ctx, account.Secret)
	if err != nil {
		return c, err
	}
	// The decoder's own error could quote the secret.
	if json.Unmarshal([]byte(c.secret), &c) != nil {
		return c, fmt.Errorf(`the secret %s is not JSON like {"username": "...", "password": "..."}`, account.Secret)
	}
	if s.pool.Login == nil {
		return c, nil
	}
	inputs := append(slices.Collect(maps.Values(s.pool.Login.Form)), s.pool.Login.JSON)
	if s.pool.Login.Basic {
		inputs = append(inputs, "{username}")
	}
	for _, input := range inputs {
		for key, value := range map[string]string{"username": c.Username, "password": c.Password} {
			if value == "" && strings.Contains(input, "{"+key+"}") {
				return c, fmt.Errorf("the secret %s has no %q, which the login form of pool %s needs", account.Secret, key, s.poolName)
			}
		}
	}
	return c, nil
}

// Check reads every secret that a shard needs, so that a missing one is found before any request.
func (s *Store) Check(ctx context.Context, shard *crawl.Shard) error {
	session := &Session{store: s, pool: s.crawl.Pools[shard.Pool], poolName: shard.Pool, Header: map[string][]string{}, SecretHeader: map[string][]string{}}
	if err := session.resolve(ctx, shard, "", false); err != nil {
		return err
	}
	for _, account := range session.pool.Accounts {
		if _, err := session.credentials(ctx, account); err != nil {
			return err
		}
	}
	return nil
}

// digest covers all that decides whether a login works, so that correcting any of it ends a rest.
func (s *Session) digest(ctx context.Context, secret string) (string, error) {
	settings, err := json.Marshal([]any{s.pool.Login, s.pool.LoggedOut})
	if err != nil {
		return "", err
	}
	key, err := s.store.derive(ctx, "account", secret, string(settings))
	return table.Digest(string(key)), err
}

// chooseAccount takes the first account that can work. Staying with one means
// fewer logins, and a block is never met by changing accounts.
func (s *Session) chooseAccount(ctx context.Context, requests int) error {
	var reasons []string
	until := stamp.Now().Add(time.Hour)
	for _, account := range s.pool.Accounts {
		login, err := s.credentials(ctx, account)
		if err != nil {
			reasons, until = append(reasons, err.Error()), min(until, stamp.Now().Add(5*time.Minute))
			continue
		}
		login.digest, err = s.digest(ctx, login.secret)
		if err != nil {
			return err
		}
		s.Account, s.login, s.lockKey = account.Name, login, s.store.accountKey(s.poolName, account.Name)
		var unavailable *Unavailable
		if err := s.reserve(ctx, requests+topUp); !errors.As(err, &unavailable) {
			s.keepSecret(login.Password)
			s.useProxy(login.Proxy)
			return err
		}
		reasons, until = append(reasons, account.Name+": "+unavailable.Reason), stamp.Earliest(until, unavailable.Until)
	}
	if len(reasons) > 3 {
		reasons = append(reasons[:3], fmt.Sprintf("and %d more", len(reasons)-3))
	}
	return &Unavailable{Reason: fmt.Sprintf("no account of pool %s can be used (%s)", s.poolName, strings.Join(reasons, "; ")), Until: until}
}

func (s *Session) updateAccount(ctx context.Context, change func(*Account) bool) error {
	_, err := s.store.accounts.Update(ctx, s.lockKey, func(row *table.Row[Account]) (bool, error) {
		a := &row.Value
		if a.Secret != s.login.digest {
			*a = Account{Pool: s.poolName, Name: s.Account, Secret: s.login.digest, Day: a.Day, Used: a.Used}
		}
		return change(a), nil
	})
	if err != nil {
		return fmt.Errorf("update account %s: %w", s.Account, err)
	}
	return nil
}

// Fail rests the account after a login that did not work.
func (s *Session) Fail(ctx context.Context, reason string) error {
	return s.updateAccount(ctx, func(a *Account) bool {
		if a.Resting() != "" {
			return false
		}
		a.RestUntil, a.Reason = stamp.Now().Add(firstRest<<a.Failures), reason
		a.Failures++
		return true
	})
}

// ProxyFailed lets another account take over from one whose own proxy is down.
func (s *Session) ProxyFailed(ctx context.Context) error {
	if s.login.Proxy == "" || len(s.pool.Accounts) < 2 {
		return nil
	}
	return s.updateAccount(ctx, func(a *Account) bool {
		a.RestUntil, a.Reason = max(a.RestUntil, stamp.Now().Add(5*time.Minute)), "its proxy failed"
		return true
	})
}

func (s *Store) accountRows(ctx context.Context) ([]*table.Row[Account], error) {
	if len(s.crawl.Pools) == 0 {
		return nil, nil
	}
	return s.accounts.Range(ctx, table.Range{PK: s.accountKey("", "").PK})
}

// Accounts returns the accounts that have been used in this region.
func (s *Store) Accounts(ctx context.Context) ([]Account, error) {
	rows, err := s.accountRows(ctx)
	accounts := make([]Account, len(rows))
	for i, row := range rows {
		accounts[i] = row.Value
	}
	return accounts, err
}

// EndRests lets every account be tried again.
func (s *Store) EndRests(ctx context.Context) error {
	rows, err := s.accountRows(ctx)
	if err != nil {
		return err
	}
	return s.accounts.UpdateAll(ctx, rows, func(rows []*table.Row[Account]) (changed []*table.Row[Account], _ error) {
		for _, row := range rows {
			if a := &row.Value; a.Resting() != "" {
				a.Failures, a.RestUntil, a.Reason = 0, 0, ""
				changed = append(changed, row)
			}
		}
		return changed, nil
	})
}
