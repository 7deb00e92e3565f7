package sessions

import (
	"bytes"
	"context"
	"testing"
	"time"
)

func TestATokenIsStoredEncryptedAndReachesOtherWorkersUntilItIsDue(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		const token = "bearer-0123456789"
		first := f.open(0)
		_, err := first.Renew(t.Context(), first.Login(), func(_ context.Context, login *Login) (string, error) {
			first.Grant(login, token, 100*time.Second)
			return "", nil
		})
		f.must(err)
		row, err := first.store.jars.One(t.Context(), first.jarKey)
		f.must(err)
		same(t, "stored in the clear", bytes.Contains(row.Value.Held, []byte(token)), false)

		other := f.open(0)
		same(t, "token", other.Login().Token(), token)
		same(t, "masked", other.MaskString(token) != token, true)
		same(t, "another geo's token", f.open(1).Login().Token(), "")
		time.Sleep(89 * time.Second)
		same(t, "due after 89 s", other.NeedsLogin(other.Login()), false)
		time.Sleep(time.Second)
		same(t, "due after 90 s", other.NeedsLogin(other.Login()), true)
	})
}
