package records

import (
	"encoding/json"
	"strings"
	"testing"

	"trawl/internal/port/table/dynamo"
	"trawl/internal/testing/emulator"
)

func TestDynamoDBKeepsEveryValueAndIDExactly(t *testing.T) {
	tables := dynamo.New(emulator.Config(emulator.Dynalite(t), "us-east-1"), "trawl")
	f := newFixture(t, oneRule)
	_, err := tables.CreateTables(t.Context())
	f.must(err)
	f.tables = tables
	f.edit(oneRule)
	for _, value := range []string{
		`12.50`, `0`, `-0`, `0.000`, `100`, `-3.25`, `9007199254740993`, `0.000000000000000001`, `1e400`, strings.Repeat("1234567890", 4),
		`""`, `"00123"`, `"<a> & \"b\""`, `"{\"not\":\"an object\"}"`, `true`, `[]`, `["a",""]`, `[1.50,2]`, `{"":1.0}`,
		strings.Repeat(`{"a":[`, 40) + strings.Repeat(`]}`, 40),
	} {
		// The ID is too long for a key, and has the key's own separator in it.
		id := strings.Repeat("é#", 1500) + value
		found := Found{ID: id, Items: 1, Fields: map[string]json.RawMessage{"price": json.RawMessage(value)}}
		f.store(f.page(1, "/p/1", f.Sighting(found, "/p/1")), f.page(2, "/p/1", f.Sighting(found, "/p/1")))
		versions, err := f.Versions(t.Context(), id)
		f.must(err)
		if want := `{"price":` + value + `}`; len(versions) != 1 || versions[0].ID != id || string(versions[0].Fields) != want {
			t.Errorf("%s came back in %d versions, the first with %s", value, len(versions), versions[0].Fields)
		}
	}
}
