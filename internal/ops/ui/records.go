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
	Why   string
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

// findRecords returns a page of a search. The first page starts with the records that the text names exactly.
func findRecords(ctx context.Context, r *request, search records.Search, exact []shared.Record) (records.Matches, error) {
	found, err := r.Records.Search(ctx, search)
	if err != nil {
		return found, err
	}
	isExact := map[[4]string]bool{}
	for _, e := range exact {
		isExact[[4]string{e.Type, e.ID, e.Geo, e.Pool}] = true
	}
	found.Records = slices.DeleteFunc(found.Records, func(f shared.Record) bool { return isExact[[4]string{f.Type, f.ID, f.Geo, f.Pool}] })
	if search.After != (table.Key{}) {
		return found, nil
	}
	found.Records = slices.Concat(exact, found.Records)
	if found.Next == (table.Key{}) {
		found.Total = len(found.Records)
	}
	return found, nil
}

// exactRecords returns what `trawl get` finds for a text and, if it is a URL, the records that its page gave. It needs no scan.
func exactRecords(ctx context.Context, r *request, search records.Search) (exact []shared.Record, err error) {
	if search.Text == "" {
		return nil, nil
	}
	versions, err := r.Records.Lookup(ctx, search.Text)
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
	found, err := findRecords(ctx, r, search, exact)
	if err != nil {
		return nil, err
	}
	v := &recordsView{
		Search: search.Text, Selectors: r.recordSelectors(), Total: found.Total,
		Stopped: found.Stopped, Billed: r.billed, BilledMegabytes: billedScans,
	}
	kept, err := r.Records.Kept(ctx, found.Records)
	if err != nil {
		return nil, err
	}
	for i, record := range found.Records {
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
		Key: table.Digest(record.Type, record.ID, record.Geo, record.Pool), State: record.State,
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
	rows := out.records(r.Crawl, search.Type)
	for {
		found, err := findRecords(ctx, r, search, exact)
		if err != nil {
			return err
		}
		for _, record := range found.Records {
			if err := rows.Write(record); err != nil {
				return err
			}
		}
		if r.billed || found.Next == (table.Key{}) {
			return nil
		}
		search.After = found.Next
	}
}
