package content

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"trawl/internal/port/blob/disk"
	"trawl/internal/port/blob/memory"
	"trawl/shared"
)

type fields = map[string]json.RawMessage

var longText = quote(strings.Repeat("Größe <b> & \"so\"\n", 500))

func shrink(t *testing.T, s *Store, f fields, room int) fields {
	t.Helper()
	shrunk, err := s.Shrink(t.Context(), f, room)
	if err != nil {
		t.Fatal(err)
	}
	return shrunk
}

func TestValuesReadBackAsTheyWere(t *testing.T) {
	s := New(memory.New(), "docs")
	pose := shrink(t, s, fields{"a": longText}, 0)["a"]
	for what, value := range map[string]json.RawMessage{
		"a text": longText, "a list": json.RawMessage(`[` + string(longText) + `,12.50,{"a":null}]`), "a site's text that looks like a reference": pose,
	} {
		given := fields{"z": json.RawMessage("1.50"), "a": value}
		shrunk := shrink(t, s, given, 2000)
		if len(shrunk["a"]) > 200 || string(given["a"]) != string(value) {
			t.Errorf("%s: the item holds %d bytes, and the caller's value %d", what, len(shrunk["a"]), len(given["a"]))
		}
		r := shared.Record{Fields: json.RawMessage(`{"z":` + string(shrunk["z"]) + `,"a":` + string(shrunk["a"]) + `}`)}
		if err := s.Load(t.Context(), &r); err != nil || string(r.Fields) != `{"z":1.50,"a":`+string(value)+`}` {
			t.Errorf("%s: got %.200s, %v", what, r.Fields, err)
		}
	}
}

func TestOnlyTheLongestValuesLeaveTheItem(t *testing.T) {
	shorter := quote(strings.Repeat("x", 3000))
	shrunk := shrink(t, New(memory.New(), "docs"), fields{"long": longText, "shorter": shorter}, 4000)
	if !posesAsReference(shrunk["long"]) || posesAsReference(shrunk["shorter"]) {
		t.Errorf("got %.100s and %.100s", shrunk["long"], shrunk["shorter"])
	}
}

func TestAValueIsTheSameWhereverItIsKept(t *testing.T) {
	s := New(memory.New(), "docs")
	here := shrink(t, s, fields{"a": longText}, 0)["a"]
	other := shrink(t, s, fields{"a": quote(strings.Repeat("y", 2000))}, 0)["a"]
	inBucket := json.RawMessage(strings.Replace(string(here), marker, marker+"s3://standby/", 1))
	respelled := json.RawMessage(strings.ReplaceAll(string(longText), "<", `\u003c`))
	file := Prefix + "docs/" + Hash(nil) + ".pdf"
	for i, c := range []struct {
		a, b json.RawMessage
		want bool
	}{
		{here, inBucket, true}, {here, respelled, true}, {longText, inBucket, true}, {quote("s3://a/" + file), quote("s3://b/" + file), true},
		{here, other, false}, {other, longText, false}, {here, json.RawMessage("1"), false},
	} {
		if same, known := Same(c.a, c.b); same != c.want || !known {
			t.Errorf("case %d: same %t, known %t", i, same, known)
		}
	}
}

type countingPuts struct {
	*disk.Store
	puts int
}

func (c *countingPuts) Put(ctx context.Context, key string, data []byte) (string, error) {
	c.puts++
	return c.Store.Put(ctx, key, data)
}

func TestALostValueIsReportedAndHealsAtTheNextVisit(t *testing.T) {
	blobs := &countingPuts{Store: disk.New(t.TempDir())}
	s := New(blobs, "docs")
	reference := shrink(t, s, fields{"a": longText}, 0)["a"]
	if shrink(t, s, fields{"a": longText}, 0); blobs.puts != 1 {
		t.Errorf("one value was written %d times", blobs.puts)
	}
	n, _ := parseName(reference)
	if _, err := blobs.Put(t.Context(), n.location, []byte("cut short")); err != nil {
		t.Fatal(err)
	}
	stored := shared.Record{Type: "doc", ID: "1", Fields: json.RawMessage(`{"a":` + string(reference) + `}`)}
	var lost *LostError
	if err := s.LoadVersions(t.Context(), []shared.Record{stored}); !errors.As(err, &lost) || lost.Address != blobs.Address(n.location) {
		t.Errorf("the current version: %v", err)
	}
	if err := s.LoadVersions(t.Context(), []shared.Record{stored, {Type: "doc", ID: "1"}}); err != nil {
		t.Errorf("a replaced version: %v", err)
	}
	shrink(t, s, fields{"a": longText}, 0)
	if err := s.Load(t.Context(), &stored); err != nil {
		t.Error(err)
	}
}
