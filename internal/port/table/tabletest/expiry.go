package tabletest

import (
	"fmt"
	"testing"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// Expiry checks a store with empty tables that must be told to drop its expired items.
func Expiry(t *testing.T, store remote.Tables) {
	s := suite{t, store}
	expiring := func(sk string, at int64) table.Item {
		it := item("p", sk, `{}`)
		it.Stripe, it.Slot, it.Expires = "stripe", sk, at
		return table.Seal(it)
	}
	var old []table.Item
	for i := range 1100 {
		old = append(old, expiring(fmt.Sprint("old", i), 100))
	}
	lasting, later, renewed := expiring("lasting", 0), expiring("later", 101), expiring("old0", 0)
	s.create(append(old, lasting, later)...)
	s.must(s.write(table.Write{Item: renewed, If: old[0].Token}))
	s.must(store.Expire(t.Context(), time.Unix(100, 0)))
	left, _ := s.scan("")
	s.equal([]table.Item{lasting, later, renewed}, left)
	due, err := store.Due(t.Context(), "stripe", "z", 0)
	s.must(err)
	s.equal(3, len(due))
}
