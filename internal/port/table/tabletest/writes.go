package tabletest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"trawl/internal/port/table"
)

func writeNeedsItsConditionOrItsOwnResult(s suite) {
	first, second, other := item("p", "s", `{"a":1}`), item("p", "s", `{"b":2}`), item("p", "s", `{"c":3}`)
	first.Expires = 4102444800
	none := table.Item{Key: first.Key}
	for _, step := range []struct {
		name  string
		write table.Write
		want  error
		after table.Item
	}{
		{"replace nothing", table.Write{Item: other, If: first.Token}, table.ErrConflict, none},
		{"create", table.Write{Item: first}, nil, first},
		{"retry the create", table.Write{Item: first}, nil, first},
		{"create again", table.Write{Item: other}, table.ErrConflict, first},
		{"replace", table.Write{Item: second, If: first.Token}, nil, second},
		{"retry the replace", table.Write{Item: second, If: first.Token}, nil, second},
		{"replace on an old token", table.Write{Item: other, If: first.Token}, table.ErrConflict, second},
		{"delete on an old token", table.Write{Item: second, Delete: true, If: first.Token}, table.ErrConflict, second},
		{"delete on no token", table.Write{Item: none, Delete: true}, table.ErrConflict, second},
		{"delete", table.Write{Item: none, Delete: true, If: second.Token}, nil, none},
		{"retry the delete", table.Write{Item: none, Delete: true, If: second.Token}, nil, none},
		{"delete nothing", table.Write{Item: none, Delete: true}, nil, none},
	} {
		if err := s.write(step.write); !errors.Is(err, step.want) {
			s.Fatalf("%s: got %v, want %v", step.name, err, step.want)
		}
		s.holds(step.after)
	}
}

func writesOfOneCallFailSingly(s suite) {
	taken, a, b := item("p", "taken", `{}`), item("p", "a", `{}`), item("p", "b", `{}`)
	s.create(taken)
	errs := s.store.Write(s.Context(), table.Frontier, []table.Write{
		{Item: a}, {Item: item("p", "taken", `{}`)}, {Item: item("p", "huge", padded(table.MaxItemSize))}, {Item: b},
	})
	if errs[0] != nil || !errors.Is(errs[1], table.ErrConflict) || errs[2] == nil || errs[3] != nil {
		s.Fatalf("got %v", errs)
	}
	s.holds(a, taken, b)
	s.equal(0, len(s.store.Write(s.Context(), table.Frontier, nil)))
}

func oversizeIsRefusedForGood(s suite) {
	longPK, longSK := strings.Repeat("p", table.MaxPKSize), strings.Repeat("s", table.MaxSKSize)
	largest := []table.Item{item(longPK, longSK, `{}`), item("p", "large", padded(table.MaxItemSize-100))}
	s.create(largest...)
	s.holds(largest...)

	badKeys := []table.Item{
		item(longPK+"p", "s", `{}`), item("p", longSK+"s", `{}`), item("", "s", `{}`), item("p", "", `{}`), item("p", "\xff", `{}`),
	}
	for i, it := range append(badKeys, item("p", "huge", padded(table.MaxItemSize))) {
		err := s.write(table.Write{Item: it})
		if err == nil || errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrUnknown) || errors.Is(err, table.ErrThrottled) {
			s.Errorf("write %d: got %v, want a lasting error", i, err)
		}
	}
	for i, key := range keysOf(badKeys) {
		if _, err := s.store.Get(s.Context(), table.Frontier, []table.Key{key}); err == nil {
			s.Errorf("key %d was read", i)
		}
	}
}

func cancelledCallChangesNothing(s suite) {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	it := item("p", "s", `{}`)
	_, readErr := s.store.Get(ctx, table.Frontier, []table.Key{it.Key})
	writeErr := s.store.Write(ctx, table.Frontier, []table.Write{{Item: it}})[0]
	if !errors.Is(readErr, context.Canceled) || !errors.Is(writeErr, context.Canceled) {
		s.Errorf("got %v and %v", readErr, writeErr)
	}
	s.holds(table.Item{Key: it.Key})
}

func raceHasOneWinner(s suite) {
	current := table.Item{}
	for round := range 15 {
		var (
			racers  sync.WaitGroup
			winners = make(chan table.Item, 8)
		)
		for racer := range cap(winners) {
			w := table.Write{Item: item("p", "lane", fmt.Sprintf(`{"holder":%d}`, racer)), If: current.Token}
			racers.Go(func() {
				if err := s.write(w); err == nil {
					winners <- w.Item
				} else if !errors.Is(err, table.ErrConflict) {
					s.Error(err)
				}
			})
		}
		racers.Wait()
		if len(winners) != 1 {
			s.Fatalf("round %d had %d winners", round, len(winners))
		}
		current = <-winners
		s.holds(current)
	}
}

// Two calls that lock the same items in opposite orders would deadlock.
func crossedBatchesAllGetAnAnswer(s suite) {
	const size = 30
	tokens := make([]string, size)
	for range 4 {
		var racers sync.WaitGroup
		var batches [2][]table.Write
		var outcomes [2][]error
		for racer := range batches {
			for i, token := range tokens {
				batches[racer] = append(batches[racer], table.Write{Item: item("p", fmt.Sprint(i), `{}`), If: token})
			}
		}
		slices.Reverse(batches[1])
		for racer := range batches {
			racers.Go(func() { outcomes[racer] = s.store.Write(s.Context(), table.Frontier, batches[racer]) })
		}
		racers.Wait()
		slices.Reverse(batches[1])
		slices.Reverse(outcomes[1])
		for i := range tokens {
			winner := 0
			if outcomes[0][i] != nil {
				winner = 1
			}
			if outcomes[winner][i] != nil || !errors.Is(outcomes[1-winner][i], table.ErrConflict) {
				s.Fatalf("item %d: got %v and %v", i, outcomes[0][i], outcomes[1][i])
			}
			tokens[i] = batches[winner][i].Token
		}
	}
}

func racingIncrementsAllCount(s suite) {
	const racers, each = 4, 10
	counter := item("p", "counter", `{"N":0}`)
	s.create(counter)
	read := func() (token string, n int, err error) {
		got, err := s.store.Get(s.Context(), table.Frontier, []table.Key{counter.Key})
		if err != nil {
			return "", 0, err
		}
		var body struct{ N int }
		err = json.Unmarshal(got[0].Body, &body)
		return got[0].Token, body.N, err
	}
	var group sync.WaitGroup
	for range racers {
		group.Go(func() {
			for done := 0; done < each; {
				token, n, err := read()
				if err == nil {
					err = s.write(table.Write{Item: item("p", "counter", fmt.Sprintf(`{"N":%d}`, n+1)), If: token})
				}
				if err == nil {
					done++
				} else if !errors.Is(err, table.ErrConflict) {
					s.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	_, n, err := read()
	s.must(err)
	s.equal(racers*each, n)
}
