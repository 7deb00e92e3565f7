package table_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
)

type counter struct {
	N int `json:"n,omitempty"`
}

func increment(ctx context.Context, store table.Store) (*table.Row[counter], error) {
	return table.Of[counter]{Store: store, Table: table.Control}.Update(ctx, table.Key{PK: "p", SK: "s"}, func(row *table.Row[counter]) (bool, error) {
		row.Value.N++
		return true, nil
	})
}

func TestRacingUpdatesAllCount(t *testing.T) {
	store := memory.New()
	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			for range 50 {
				if _, err := increment(t.Context(), store); err != nil {
					t.Error(err)
				}
			}
		})
	}
	racers.Wait()
	if row, _ := increment(t.Context(), store); row.Value.N != 401 {
		t.Errorf("got %d", row.Value.N)
	}
}

// forgetful applies every write, and confirms only one in three.
type forgetful struct {
	table.Store
	calls int
}

func (f *forgetful) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	outcomes := f.Store.Write(ctx, name, writes)
	f.calls++
	if f.calls%3 != 0 {
		return table.Refuse(writes, table.ErrUnknown)
	}
	return outcomes
}

func TestARetriedWriteRecognisesItsFirstAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if row, err := increment(t.Context(), table.Retrying{Store: &forgetful{Store: memory.New()}}); err != nil || row.Value.N != 1 {
			t.Errorf("got %+v, %v", row, err)
		}
	})
}

func TestEveryBodyCarriesItsFormatAndANewerOneIsRefusedByName(t *testing.T) {
	for value, want := range map[counter]string{{}: `{"format":1}`, {N: 2}: `{"format":1,"n":2}`} {
		if body, err := table.Marshal(value); err != nil || string(body) != want {
			t.Errorf("got %s, %v", body, err)
		}
	}
	err := table.Unmarshal([]byte(`{"n":"of another type now","format":12}`), &counter{})
	if err == nil || !strings.Contains(err.Error(), "format 12") || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestNoTwoListsOfPartsMakeTheSameKey(t *testing.T) {
	long := strings.Repeat("é", 3000)
	seen := map[string][]string{}
	for _, parts := range [][]string{{"a#b"}, {"a", "b"}, {`a\hb`}, {`a\`, "b"}, {"a", "#b"}, {"a#", "b"}, {long + "1"}, {long + "2"}} {
		key := table.Join(parts...)
		if seen[key] != nil || len(key) > table.MaxSKSize || strings.Count(key, "#") != len(parts)-1 {
			t.Errorf("%.20q and %.20q make %q", parts, seen[key], key)
		}
		seen[key] = parts
	}
}
