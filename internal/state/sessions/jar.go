package sessions

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/cookies"
)

// keepCookies is how long a jar outlives its last change.
const keepCookies = 30 * 24 * time.Hour

// savedJar is the cookies of one shard: for an account, or else for one site.
type savedJar struct {
	// Cookies is encrypted.
	Cookies []byte `json:"cookies"`
	// Held is the login's held, encrypted. It is empty if there is nothing in it.
	Held []byte `json:"held,omitempty"`
	// Login identifies the login that they belong to; empty for none.
	Login string `json:"login,omitempty"`
	// Gave names the cookies that the login began with.
	Gave    []string   `json:"gave,omitempty"`
	Updated stamp.Time `json:"updated"`
}

// held is what a login has beside its cookies.
type held struct {
	Token string `json:"token,omitempty"`
	// RenewAt is zero if the token's lifetime is unknown.
	RenewAt stamp.Time `json:"renew_at,omitempty"`
	// Watched holds the values of the cookies that the setup left.
	Watched map[string]string `json:"watched,omitempty"`
	// Volatile names those of them that changed with the first page.
	Volatile []string `json:"volatile,omitempty"`
}

// seal encrypts what the login holds.
func (l *Login) seal(aead cipher.AEAD) ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held.Token == "" && len(l.held.Watched) == 0 {
		return nil, nil
	}
	plain, err := json.Marshal(l.held)
	return aead.Seal(nil, nil, plain, nil), err
}

// unseal restores what a stored login holds.
func (s *Session) unseal(ctx context.Context, l *Login, sealed []byte) error {
	aead, err := s.cipher(ctx)
	if err != nil {
		return err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return err
	}
	err = json.Unmarshal(plain, &l.held)
	s.keepToken(l.held.Token)
	return err
}

// Expiry implements table.Expiring.
func (j *savedJar) Expiry() int64 { return j.Updated.Add(keepCookies).Std().Unix() }

// regionKey lives in the control table, so that leave to read the sessions table opens no cookie.
type regionKey struct {
	Key []byte `json:"key"`
}

func (s *Store) keyItem() table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$key"), SK: s.region}
}

// derive makes a key for one purpose from the region's, which the first caller creates.
func (s *Store) derive(ctx context.Context, purpose ...string) ([]byte, error) {
	s.mu.Lock()
	key := s.key
	s.mu.Unlock()
	if key == nil {
		keys := table.Of[regionKey]{Store: s.tables, Table: table.Control}
		row, err := keys.Update(ctx, s.keyItem(), func(row *table.Row[regionKey]) (bool, error) {
			if row.Exists() {
				return false, nil
			}
			row.Value.Key = make([]byte, 32)
			_, err := rand.Read(row.Value.Key)
			return true, err
		})
		if err != nil {
			return nil, err
		}
		key = row.Value.Key
		s.mu.Lock()
		s.key = key
		s.mu.Unlock()
	}
	mac := hmac.New(sha256.New, key)
	for _, part := range purpose {
		_, _ = mac.Write(append([]byte(part), 0))
	}
	return mac.Sum(nil), nil
}

// cipher is bound to the jar's key, so one shard's jar can't be passed off as
// another's; and to the account's secret and the crawl file's cookies and setup, so that a
// change of any starts a new jar.
func (s *Session) cipher(ctx context.Context) (cipher.AEAD, error) {
	purpose := []string{"cookies", s.jarKey.PK, s.jarKey.SK, s.login.secret}
	for _, c := range s.base {
		purpose = append(purpose, c.Name, c.Value)
	}
	for _, request := range s.allSetup {
		purpose = append(purpose, request.URL, request.Method, request.Body)
	}
	// A login that was made before the pool named a token has none.
	if s.pool.Login != nil && s.pool.Login.Direct() {
		settings, _ := json.Marshal(s.pool.Login) // Plain data always encodes.
		purpose = append(purpose, string(settings))
	}
	key, err := s.store.derive(ctx, purpose...)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// open returns a stored jar's cookies and login. One that has expired, or that the
// key no longer opens, is empty.
func (s *Session) open(ctx context.Context, row *table.Row[savedJar]) (saved []cookies.Cookie, login string, err error) {
	if !row.Exists() || stamp.Now() > row.Value.Updated.Add(keepCookies) {
		return nil, "", nil
	}
	aead, err := s.cipher(ctx)
	if err != nil {
		return nil, "", err
	}
	if plain, err := aead.Open(nil, nil, row.Value.Cookies, nil); err == nil {
		err = json.Unmarshal(plain, &saved)
		return saved, row.Value.Login, err
	}
	return nil, "", nil
}

func (s *Session) load(ctx context.Context) (*Login, error) {
	row, err := s.store.jars.One(ctx, s.jarKey)
	if err != nil {
		return nil, err
	}
	saved, id, err := s.open(ctx, row)
	spared := s.spared(row.Value.Gave)
	jar := cookies.New(cookies.Merge(slices.Clone(s.base), saved, time.Now(), spared...), spared...)
	login := &Login{Jar: jar, id: id, gave: row.Value.Gave}
	if err != nil || id == "" || len(row.Value.Held) == 0 {
		return login, err
	}
	return login, s.unseal(ctx, login, row.Value.Held)
}

// spared names the cookies that must survive a full jar: those that a login gave, and the crawl file's own.
func (s *Session) spared(gave []string) []string {
	names := slices.Clone(gave)
	for _, c := range s.base {
		names = append(names, c.Name)
	}
	return names
}

// save merges a jar's changes into the stored one, as long as that belongs to the
// same login. With replace it takes the stored one's place.
func (s *Session) save(ctx context.Context, login *Login, replace bool) error {
	changes := login.Jar.Changes()
	if len(changes) == 0 && !replace {
		return nil
	}
	aead, err := s.cipher(ctx)
	if err != nil {
		return err
	}
	sealed, err := login.seal(aead)
	if err != nil {
		return err
	}
	_, err = s.store.jars.Update(ctx, s.jarKey, func(row *table.Row[savedJar]) (bool, error) {
		saved, id, err := s.open(ctx, row)
		if err != nil || id != login.id && !replace {
			return false, err
		}
		if replace {
			saved = nil
		}
		plain, err := json.Marshal(cookies.Merge(saved, changes, time.Now(), s.spared(login.gave)...))
		row.Value = savedJar{Cookies: aead.Seal(nil, nil, plain, nil), Held: sealed, Login: login.id, Gave: login.gave, Updated: stamp.Now()}
		return true, err
	})
	return err
}
