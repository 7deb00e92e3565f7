// Package tabletest is the conformance suite of the table port. Every adapter runs it.
package tabletest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"trawl/internal/port/table"
)

// Run checks the port's contract. It calls open once for each case, for a store with empty tables.
func Run(t *testing.T, open func(t *testing.T) table.Store) {
	for _, c := range []struct {
		name string
		run  func(suite)
	}{
		{"GetKeepsOrderRepeatsAndGaps", getKeepsOrderRepeatsAndGaps},
		{"BodiesKeepTheirValues", bodiesKeepTheirValues},
		{"TablesAreSeparate", tablesAreSeparate},
		{"RangeHonoursPrefixAfterAndLimit", rangeHonoursPrefixAfterAndLimit},
		{"ReadsContinuePastOneMegabyte", readsContinuePastOneMegabyte},
		{"ScanYieldsEachItemUnderThePrefixOnce", scanYieldsEachItemUnderThePrefixOnce},
		{"KeysMayHoldAnyCharacter", keysMayHoldAnyCharacter},
		{"ReadsContinuePastAThousandItems", readsContinuePastAThousandItems},
		{"DueFollowsWrites", dueFollowsWrites},
		{"WriteNeedsItsConditionOrItsOwnResult", writeNeedsItsConditionOrItsOwnResult},
		{"WritesOfOneCallFailSingly", writesOfOneCallFailSingly},
		{"OversizeIsRefusedForGood", oversizeIsRefusedForGood},
		{"CancelledCallChangesNothing", cancelledCallChangesNothing},
		{"RaceHasOneWinner", raceHasOneWinner},
		{"CrossedBatchesAllGetAnAnswer", crossedBatchesAllGetAnAnswer},
		{"RacingIncrementsAllCount", racingIncrementsAllCount},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(suite{t, open(t)}) })
	}
}

// suite works on the frontier table, which has all that the others have and the index too.
type suite struct {
	*testing.T
	store table.Store
}

func item(pk, sk, body string) table.Item {
	return table.Seal(table.Item{Key: table.Key{PK: pk, SK: sk}, Body: []byte(body)})
}

func padded(size int) string { return fmt.Sprintf(`{"pad":%q}`, strings.Repeat("x", size)) }

func keysOf(items []table.Item) []table.Key {
	var keys []table.Key
	for _, it := range items {
		keys = append(keys, it.Key)
	}
	return keys
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) write(w table.Write) error {
	return s.store.Write(s.Context(), table.Frontier, []table.Write{w})[0]
}

func (s suite) create(items ...table.Item) {
	s.Helper()
	var writes []table.Write
	for _, it := range items {
		writes = append(writes, table.Write{Item: it})
	}
	s.must(errors.Join(s.store.Write(s.Context(), table.Frontier, writes)...))
}

// holds checks that reading the items' keys gives those items.
func (s suite) holds(want ...table.Item) {
	s.Helper()
	got, err := s.store.Get(s.Context(), table.Frontier, keysOf(want))
	s.must(err)
	s.equal(want, got)
}

// equal compares bodies as JSON, and takes nil for an empty list.
func (s suite) equal(want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmp.Transformer("item", canonical)); diff != "" {
		s.Fatalf("(-want +got)\n%.3000s", diff)
	}
}

// canonical spells an item the same whatever its members' order and its numbers' spelling.
func canonical(it table.Item) string {
	var body any
	decoder := json.NewDecoder(bytes.NewReader(it.Body))
	decoder.UseNumber()
	if decoder.Decode(&body) != nil {
		body = string(it.Body)
	}
	return fmt.Sprintf("%q %q %q %q %d %#v", it.Key, it.Token, it.Stripe, it.Slot, it.Expires, exact(body))
}

func exact(value any) any {
	switch value := value.(type) {
	case json.Number:
		fraction, _ := new(big.Rat).SetString(string(value))
		return struct{ Number string }{fraction.String()}
	case []any:
		for i, element := range value {
			value[i] = exact(element)
		}
	case map[string]any:
		for name, member := range value {
			value[name] = exact(member)
		}
	}
	return value
}
