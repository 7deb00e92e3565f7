package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	recordsPerPage = 50
	// listedFields is how many fields the table has columns for, and cellLength the characters of each.
	listedFields, cellLength = 5, 60
	// billedScans bounds one search where reads are billed. Each reads a megabyte of DynamoDB.
	billedScans = 8
	// scanTime bounds one search on a backend whose reads are free, and that can only scan.
	scanTime = 10 * time.Second
	// downloadStep is how many records a download finds at a time.
	downloadStep = 5000
)

// recordsView is a page of current records.
type recordsView struct {
	Search    string
	Selectors []selector
	// Tables has one entry for each type on the page.
	Tables []recordTable
	// Total counts the matches on all pages. It is zero when that is not known.
	Total int
	// Stopped is set if the search ended before the page was full or the table was.
	Stopped, Billed bool
	BilledMegabytes int
	// Why links to the searched URL's state, if the search is for one.
	Why string
	// Lost names a long value that can't be shown.
	Lost  string
	Pager pager
	CSV   string
}

type recordTable struct {
	Type   string
	Fields []string
	Rows   []recordRow
}

type recordRow struct {
	Key, State string
	Label      label
	Values     []namedValue
	LastSeen   stamp.Time
}

func (r *request) search() (records.Search, error) {
	s := records.Search{Text: r.get("q"), Type: r.get("type"), Geo: r.get("geo"), Limit: recordsPerPage}
	s.Sifter, _ = r.Tables.(table.Sifter)
	began := time.Now()
	s.Enough = func(scans int) bool { return r.billed && scans == billedScans || time.Since(began) > scanTime }
	err := decodePlace(r.after(), &s.After)
	return s, err
}

// sameAsAny returns a test for the records that are among some others.
func sameAsAny(others []shared.Record) func(shared.Record) bool {
	known := map[string]bool{}
	for _, other := range others {
		known[recordKey(other)] = true
	}
	return func(r shared.Record) bool { return known[recordKey(r)] }
}

func recordKey(r shared.Record) string { return table.Digest(r.Type, r.ID, r.Geo, r.Pool) }

// exactRecords returns what `trawl get` finds for a text and, if it is a URL, the records that its page gave. It needs no scan.
func exactRecords(ctx context.Context, r *request, search records.Search) (exact []shared.Record, err error) {
	if search.Text == "" {
		return nil, nil
	}
	versions, err := r.Records.LookupWithoutScan(ctx, search.Text)
	if err != nil {
		return nil, err
	}
	for _, ofOne := range changes.ByRecord(versions) {
		exact = append(exact, ofOne[len(ofOne)-1])
	}
	if len(exact) == 0 {
		exact, err = recordsOfPage(ctx, r, search.Text)
	}
	return slices.DeleteFunc(exact, func(e shared.Record) bool {
		return cmp.Or(search.Type, e.Type) != e.Type || cmp.Or(search.Geo, e.Geo) != e.Geo
	}), err
}

// asURL returns a search as a URL, or nothing if it is more likely a name or an ID.
func asURL(text string) string {
	u, err := seedfile.ParseURL(text)
	if err != nil || !strings.Contains(text, "/") || !strings.ContainsAny(u.Host(), ".:") {
		return ""
	}
	return u.String()
}

func recordsOfPage(ctx context.Context, r *request, text string) (found []shared.Record, err error) {
	address := asURL(text)
	if address == "" {
		return nil, nil
	}
	for _, shard := range r.Shards {
		page, err := shard.Lookup(ctx, frontier.Request{URL: address})
		if err != nil {
			return nil, err
		}
		given, err := r.Records.Current(ctx, shard.Spec.Geo, shard.Spec.Pool, page.Records)
		if err != nil {
			return nil, err
		}
		found = append(found, given...)
	}
	return found, nil
}

func readRecords(ctx context.Context, r *request, _ *content) (*content, error) {
	search, err := r.search()
	if err != nil {
		return nil, err
	}
	exact, err := exactRecords(ctx, r, search)
	if err != nil {
		return nil, err
	}
	found, err := r.Records.Search(ctx, search)
	if err != nil {
		return nil, err
	}
	listed, lost, err := r.Records.List(ctx, found.Keys)
	if err != nil {
		return nil, err
	}
	// The first page starts with the records that the text names exactly.
	listed = slices.DeleteFunc(listed, sameAsAny(exact))
	if r.after() == "" {
		listed = slices.Concat(exact, listed)
	}
	if r.after() == "" && found.Next == (table.Key{}) {
		found.Total = len(listed)
	}
	v := &recordsView{
		Search: search.Text, Selectors: r.recordSelectors(), Total: found.Total, Lost: lost,
		Stopped: found.Stopped, Billed: r.billed, BilledMegabytes: billedScans,
	}
	kept, err := r.Records.Kept(ctx, listed)
	if err != nil {
		return nil, err
	}
	for i, record := range listed {
		shown := newVersion(record)
		shown.kept = kept[i]
		v.add(r, shown)
	}
	if address := asURL(search.Text); address != "" {
		v.Why = linkTo("why", "url", address).String()
	}
	next := ""
	if found.Next != (table.Key{}) {
		next = encodePlace(found.Next)
	}
	v.Pager, v.CSV = r.pager(next), r.link().with("after", "").csv()
	c := &content{title: joined(" · ", search.Text, "Records"), data: v}
	if r.billed {
		v.CSV, c.keep = r.link().csv(), billedScanAge
	}
	return c, nil
}

func (v *recordsView) add(r *request, record version) {
	at := slices.IndexFunc(v.Tables, func(t recordTable) bool { return t.Type == record.Type })
	if at < 0 {
		at = len(v.Tables)
		v.Tables = append(v.Tables, recordTable{Type: record.Type, Fields: mainFields(r.Crawl, record.Type, listedFields)})
	}
	row := recordRow{
		Key: recordKey(record.Record), State: record.State,
		Label: record.label(r.Crawl), LastSeen: parseTime(record.LastSeen),
	}
	for _, field := range v.Tables[at].Fields {
		shown := record.value(field)
		shown.Text = clip(cutTo(shown.Text, cellLength))
		row.Values = append(row.Values, namedValue{field, shown})
	}
	v.Tables[at].Rows = append(v.Tables[at].Rows, row)
}

// recordsCSV has every match or, where reads are billed, those of the page.
func recordsCSV(ctx context.Context, r *request, out *download) error {
	search, err := r.search()
	if err != nil {
		return err
	}
	exact, err := exactRecords(ctx, r, search)
	if err != nil {
		return err
	}
	if !r.billed {
		// One scan in order does it, where sifting would take a whole pass for each step.
		search.Sifter, search.Enough, search.Limit = nil, nil, downloadStep
	}
	rows, isExact := out.records(r.Crawl, search.Type), sameAsAny(exact)
	for i := 0; i < len(exact) && r.after() == ""; i++ {
		if err := rows.Write(exact[i]); err != nil {
			return err
		}
	}
	for {
		found, err := r.Records.Search(ctx, search)
		if err != nil {
			return err
		}
		err = r.Records.EachOf(ctx, found.Keys, records.Filter{}, func(record shared.Record) error {
			if isExact(record) {
				return nil
			}
			return rows.Write(record)
		})
		if err != nil || r.billed || found.Next == (table.Key{}) {
			return err
		}
		search.After = found.Next
	}
}
