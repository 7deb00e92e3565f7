package dynamo

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"trawl/internal/port/table"
	"trawl/internal/port/table/tabletest"
	"trawl/internal/testing/emulator"
)

func repeated(value string, times int) string {
	return `{"list":[` + value + strings.Repeat(","+value, times-1) + `]}`
}

func TestUnitsAreNeverUnderAndCloseToConsumedCapacity(t *testing.T) {
	wire := emulator.NewWire(t, emulator.Dynalite(t))
	s := open(t, wire.URL)
	// check returns the estimate's excess, as a share of what dynalite consumed.
	check := func(body string) float64 {
		w := table.Write{Item: sealed(table.NewID(), body)}
		attrs, err := encodeItem(w.Item)
		must(t, err)
		wire.Reset()
		out, err := s.writer.PutItem(t.Context(), &dynamodb.PutItemInput{
			TableName: aws.String(table.Records.Physical("trawl")), Item: attrs, ReturnConsumedCapacity: types.ReturnConsumedCapacityTotal,
		})
		must(t, err)
		// Dynalite counts text in UTF-16 units, where AWS and the wire count bytes.
		consumed := max(*out.ConsumedCapacity.CapacityUnits, float64(wire.Writes()))
		if float64(w.Units()) < consumed {
			t.Errorf("%.60s: %d units, but %v were consumed", body, w.Units(), consumed)
		}
		return float64(w.Units())/consumed - 1
	}
	for _, value := range []string{
		`"https://shop.example/p/1?a=1\u0026b=2"`, `"\"\\\n"`, `"größe 漢 😀"`, `7`, `-12.5`, `1234.567`, `1766656491123`, `true`, `null`,
		`{"sku":"A1","price":19.99,"tags":["a","b"],"sold":false}`,
	} {
		if excess := check(repeated(value, 4000)); excess > 0.1 {
			t.Errorf("%s: the estimate is %.0f%% over", value, 100*excess)
		}
	}
	for _, body := range tabletest.Bodies() {
		check(repeated(body, 200))
	}
	for size := 960; size < 1024; size++ {
		check(fmt.Sprintf(`{"pad":%q}`, strings.Repeat("x", size)))
	}
}

func TestWireAndUnitsAgreeThroughAnItemsLife(t *testing.T) {
	wire := emulator.NewWire(t, emulator.Dynalite(t))
	s := open(t, wire.URL)
	lane := func(kilobytes int, slot string) table.Item {
		it := sealed("lane", fmt.Sprintf(`{"pad":%q}`, strings.Repeat("x", kilobytes*1024-500)))
		if slot != "" {
			it.Stripe, it.Slot = "stripe", slot
		}
		return table.Seal(it)
	}
	token := ""
	for _, step := range []struct {
		name  string
		write table.Write
		want  int
	}{
		{"create", table.Write{Item: lane(3, "")}, 3},
		{"shrink and enter the index", table.Write{Item: lane(1, "1")}, 3 + 1},
		{"keep the slot", table.Write{Item: lane(1, "1")}, 1},
		{"move the slot", table.Write{Item: lane(2, "2")}, 2 + 2},
		{"delete", table.Write{Item: table.Item{Key: lane(1, "").Key}, Delete: true}, 2 + 1},
	} {
		wire.Reset()
		step.write.If, token = token, step.write.Token
		must(t, s.Write(t.Context(), table.Frontier, []table.Write{step.write})[0])
		if wire.Writes() != int64(step.want) || step.write.Units() != step.want {
			t.Errorf("%s: the wire counted %d and the write %d, want %d", step.name, wire.Writes(), step.write.Units(), step.want)
		}
	}

	large := lane(9, "1")
	must(t, s.Write(t.Context(), table.Frontier, []table.Write{{Item: large}})[0])
	wire.Reset()
	refused := s.Write(t.Context(), table.Frontier, []table.Write{{Item: lane(1, "")}})[0]
	_, getErr := s.Get(t.Context(), table.Frontier, []table.Key{large.Key, {PK: "p", SK: "absent"}})
	_, rangeErr := s.Range(t.Context(), table.Frontier, table.Range{PK: "p"})
	_, _, scanErr := s.Scan(t.Context(), table.Frontier, "other", table.Key{})
	_, dueErr := s.Due(t.Context(), "stripe", "9", 0)
	must(t, errors.Join(getErr, rangeErr, scanErr, dueErr))
	want := emulator.Bill{Writes: 9, Reads: (3 + 1) + 3 + 3 + 0.5}
	if got := wire.ByTable()[table.Frontier.Physical("trawl")]; refused == nil || got != want {
		t.Errorf("a refused write (%v) and one read of each kind cost %+v, want %+v", refused, got, want)
	}
}
