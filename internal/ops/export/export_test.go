package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trawl/internal/crawl"
	"trawl/shared"
)

const noon = "2026-12-25T12:00:00.123Z"

func record(id, fields string) shared.Record {
	return shared.Record{
		Type: "product", ID: id, Geo: "de", Pool: "default", State: shared.Live, Version: 1, URL: "https://shop.example/?a&b",
		Region: "eu-central-1", FirstSeen: noon, LastSeen: noon, LastChanged: noon, Fields: json.RawMessage(fields),
	}
}

func typedFields() []crawl.Field {
	return []crawl.Field{
		{Name: "name"}, {Name: "price", Type: crawl.Decimal}, {Name: "stock", Type: crawl.Integer}, {Name: "sold", Type: crawl.Boolean},
		{Name: "listed", Type: crawl.Date}, {Name: "sizes", Type: crawl.Integer, Many: true}, {Name: "url", Type: crawl.URL},
	}
}

const typedValues = `{"name":"<Mug>","price":-12.50,"stock":9007199254740993,"sold":true,"listed":"2026-12-01","sizes":[1,null,3],"url":"u"}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func writeAll[T any](w Writer[T], rows ...T) error {
	for _, r := range rows {
		if err := w.Write(r); err != nil {
			return errors.Join(err, w.Close())
		}
	}
	return w.Close()
}

func TestJSONLKeepsDigitsAndMarkup(t *testing.T) {
	var out strings.Builder
	must(t, writeAll(JSONL(&out), record("A1", typedValues)))
	if got := out.String(); !strings.HasSuffix(got, `"fields":`+typedValues+"}\n") || !strings.Contains(got, "?a&b") {
		t.Errorf("got %s", got)
	}
}

func TestCSVHasTheSameColumnsWhateverTheRecords(t *testing.T) {
	const header = "type,id,geo,pool,state,version,url,region,first_seen,last_seen,last_changed,name,price,stock,sold,listed,sizes,field_url,field_field_url\n"
	const own = "de,default,live,1,https://shop.example/?a&b,eu-central-1," + noon + "," + noon + "," + noon
	fields := append(typedFields(), crawl.Field{Name: "field_url"})
	var empty, full strings.Builder
	must(t, CSV(&empty, fields, true).Close())
	equal(t, "\uFEFF"+header, empty.String())
	must(t, writeAll(CSV(&full, fields, false), record("A1", typedValues), record("A2", `{"name":null,"retired":1}`)))
	equal(t, header+"product,A1,"+own+`,<Mug>,-12.50,9007199254740993,true,2026-12-01,"[1,null,3]",u,`+"\nproduct,A2,"+own+",,,,,,,,\n", full.String())
}

func TestCSVTextNeverBecomesAFormula(t *testing.T) {
	for text, guarded := range map[string]bool{
		"=1+1": true, "+49 30": true, "-2+3": true, "@SUM(A1)": true, "\tx": true, "\rx": true, " \n=1": true, "\u200b=1": true, "＝1": true, "-1\n=1": true,
		"-12.5": false, "a=b": false, "a,\"b\"\n=c": false,
	} {
		var out bytes.Buffer
		must(t, writeAll(CSV(&out, []crawl.Field{{Name: text}}, false), record(text, string(marshal(map[string]string{text: text})))))
		rows, err := csv.NewReader(&out).ReadAll()
		must(t, err)
		if guarded {
			text = "'" + text
		}
		equal(t, []string{text, text, text}, []string{rows[0][11], rows[1][1], rows[1][11]})
	}
}

func TestPagesHaveTheSameNamesInJSONLAndCSV(t *testing.T) {
	page := Page{URL: "u", Geo: "de", Pool: "p", State: "failed", Reason: "=r", Status: 404, Attempts: 2, Depth: 3, Parent: "q", FetchedAt: noon}
	var lines, table strings.Builder
	must(t, errors.Join(writeAll(PagesJSONL(&lines), page), writeAll(PagesCSV(&table, false), page)))
	equal(t, `{"url":"u","geo":"de","pool":"p","state":"failed","reason":"=r","status":404,"attempts":2,"depth":3,"parent":"q","fetched_at":"`+noon+`","due":""}`+"\n", lines.String())
	equal(t, "url,geo,pool,state,reason,status,attempts,depth,parent,fetched_at,due\nu,de,p,failed,'=r,404,2,3,q,"+noon+",\n", table.String())
}

func TestColumnsThatDisagreeBecomeText(t *testing.T) {
	price, size := crawl.Field{Name: "price", Type: crawl.Decimal}, crawl.Field{Name: "size", Type: crawl.Integer}
	c := &crawl.Crawl{Rules: []crawl.Rule{
		{Type: "a", Fields: []crawl.Field{price, size}},
		{Type: "b", Fields: []crawl.Field{{Name: "size", Type: crawl.Integer, Many: true}, {Name: "note"}, price}},
	}}
	equal(t, []crawl.Field{price, {Name: "size", Type: crawl.Text}, {Name: "note"}}, Columns(c, nil))
	equal(t, []crawl.Field{price, size}, Columns(c, []string{"a"}))
}

func TestFailedOutputIsReported(t *testing.T) {
	_, closed := io.Pipe()
	closed.Close()
	for _, sink := range []Sink{JSONL(closed), CSV(closed, nil, true), Parquet(closed, nil)} {
		if err := writeAll(sink, record("A1", `{}`)); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%T: got %v", sink, err)
		}
	}
}
