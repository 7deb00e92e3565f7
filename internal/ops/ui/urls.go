package ui

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/state/frontier"
)

const (
	urlsPerPage = 100
	// billedURLSteps bounds the reads for one page of URLs, of a thousand each, where they are billed.
	billedURLSteps = 5
	// longListAge is how long a list is used that took several readings to make.
	longListAge = time.Minute
)

// urlsView lists the URLs behind one reason.
type urlsView struct {
	Group, Tone, Reason, Where string
	// Total is the count in the lanes.
	Total int
	Rows  []urlRow
	// Unfinished is set while the list is still being read. Stopped is set if it ended at billedURLSteps.
	Unfinished, Stopped bool
	Pager               pager
	CSV                 string

	// place is how far the lanes have been read.
	place urlPlace
}

type urlRow struct {
	Shard, Why string
	Page       frontier.Page

	geo, pool string
	place     urlPlace
}

// urlPlace is a URL's sort key in a lane. Lanes go by name here, since their order in Trouble keeps changing.
type urlPlace struct{ Lane, After string }

func laneName(h *report.Host) string { return h.Host + " " + h.Geo + " " + h.Pool }

// urlSearch goes through the lanes that count any URL under a reason.
type urlSearch struct {
	request *request
	group   reasonGroup
	reason  string
	// lanes are those that are left, and place is in the first of them.
	lanes []*report.Host
	place urlPlace
	total int
}

func newURLSearch(r *request, from urlPlace) (*urlSearch, error) {
	groups := reasonGroups()
	at := slices.IndexFunc(groups, func(g reasonGroup) bool { return g.name == cmp.Or(r.get("group"), frontier.Failed) })
	if at < 0 || r.get("reason") == "" {
		return nil, refuse("this address names no reason; choose one under Trouble")
	}
	s := &urlSearch{request: r, group: groups[at], reason: r.query.Get("reason"), place: from}
	for i := range r.status.Hosts {
		h := &r.status.Hosts[i]
		wanted := cmp.Or(r.get("host"), h.Host) == h.Host && cmp.Or(r.get("geo"), h.Geo) == h.Geo && cmp.Or(r.get("pool"), h.Pool) == h.Pool
		if n := s.countIn(h); wanted && n > 0 {
			s.total += n
			s.lanes = append(s.lanes, h)
		}
	}
	s.lanes = slices.DeleteFunc(s.lanes, func(h *report.Host) bool { return laneName(h) < from.Lane })
	slices.SortFunc(s.lanes, func(a, b *report.Host) int { return strings.Compare(laneName(a), laneName(b)) })
	return s, nil
}

func (s *urlSearch) countIn(h *report.Host) int { return h.Counts[s.group.name+":"+s.reason] }

// step reads some of the first lane that is left.
func (s *urlSearch) step(ctx context.Context) (rows []urlRow, err error) {
	h := s.lanes[0]
	if s.place.Lane != laneName(h) {
		s.place = urlPlace{Lane: laneName(h)}
	}
	shard := frontier.Find(s.request.Shards, frontier.LeaseRef{Geo: h.Geo, Pool: h.Pool})
	found, next, err := shard.Counted(ctx, h.Host, s.group.name, s.reason, s.place.After)
	if err != nil {
		return nil, err
	}
	for _, row := range found {
		page := row.Value
		page.Yield = frontier.Yield{}
		why := linkTo("why", "url", page.URL, "geo", h.Geo).String()
		rows = append(rows, urlRow{shardName(h.Geo, h.Pool), why, page, h.Geo, h.Pool, urlPlace{s.place.Lane, row.SK}})
	}
	s.place.After = next
	if next == "" {
		s.lanes = s.lanes[1:]
		// This sorts after the lane's own name, and before the next lane's.
		s.place.Lane += " "
	}
	return rows, nil
}

func readURLs(ctx context.Context, r *request, last *content) (*content, error) {
	v, c := &urlsView{}, &content{}
	if err := decodePlace(r.after(), &v.place); err != nil {
		return nil, err
	}
	if last != nil && last.unfinished {
		before := last.data.(*urlsView)
		v.Rows, v.place = slices.Clone(before.Rows), before.place
		c.at, c.keep = last.at, longListAge
	}
	search, err := newURLSearch(r, v.place)
	if err != nil {
		return nil, err
	}
	// The lanes' counts say when all are found, which spares reading the rest of a large lane.
	isFull := func() bool { return len(v.Rows) > urlsPerPage || r.after() == "" && len(v.Rows) >= search.total }
	for steps, deadline := 0, r.deadline(); len(search.lanes) > 0 && !isFull(); steps++ {
		v.Stopped = r.billed && steps == billedURLSteps
		v.Unfinished = !r.billed && steps > 0 && time.Now().After(deadline)
		if v.Stopped || v.Unfinished {
			break
		}
		rows, err := search.step(ctx)
		if err != nil {
			return nil, err
		}
		v.Rows, v.place = append(v.Rows, rows...), search.place
	}
	next := ""
	if len(v.Rows) > urlsPerPage {
		v.Rows = v.Rows[:urlsPerPage]
		next = encodePlace(v.Rows[urlsPerPage-1].place)
	} else if v.Stopped {
		next = encodePlace(v.place)
	}
	v.Group, v.Tone, v.Reason, v.Total = search.group.title, search.group.tone, search.reason, search.total
	v.Where = joined(" in ", cmp.Or(r.get("host"), "all hosts"), r.get("geo"))
	v.Pager, v.CSV = r.pager(next), r.link().with("after", "").csv()
	c.title, c.data, c.unfinished = v.Reason, v, v.Unfinished
	if r.billed {
		c.keep = billedScanAge
	}
	return c, nil
}

func urlsCSV(ctx context.Context, r *request, out *download) error {
	search, err := newURLSearch(r, urlPlace{})
	if err != nil {
		return err
	}
	file := out.table("url", "geo", "pool", "state", "reason", "detail", "attempts", "last_tried", "due", "found_on")
	for len(search.lanes) > 0 {
		rows, err := search.step(ctx)
		if err != nil {
			return err
		}
		for i := range rows {
			p := &rows[i].Page
			cells := []string{p.URL, rows[i].geo, rows[i].pool, p.State, search.reason, p.Detail, strconv.Itoa(p.Attempts), p.Observed.String(), p.Due.String(), p.Parent}
			if err := file.Write(cells); err != nil {
				return err
			}
		}
	}
	return nil
}
