package ui

import (
	"bytes"
	"context"
	"errors"
	"html/template"
	"net/http"
	"strconv"
	"time"

	"trawl/internal/port/stamp"
)

// catchUp is how soon the page asks again for a view that has more to read, where reading is free.
const catchUp = 150 * time.Millisecond

// view is one kind of page.
type view struct {
	// name is its path and its template, and tab the name of the view that it belongs under.
	name, tab string
	// read gets the view's last content for the same URL, which may be nil, so that it can go on from there.
	read func(ctx context.Context, r *request, last *content) (*content, error)
	// fromSnapshot is set if read reads nothing more, so that there is nothing to cache.
	fromSnapshot bool
	// csv is nil if the view has nothing to download.
	csv func(ctx context.Context, r *request, out *download) error
}

func views() map[string]view {
	byName := map[string]view{}
	for _, v := range []view{
		{name: "changes", tab: "changes", read: readChanges, csv: changesCSV},
		{name: "records", tab: "records", read: readRecords, csv: recordsCSV},
		{name: "record", tab: "records", read: readRecord, csv: recordCSV},
		{name: "diff", tab: "records", read: readDiff},
		{name: "trouble", tab: "trouble", read: readTrouble, csv: troubleCSV, fromSnapshot: true},
		{name: "urls", tab: "trouble", read: readURLs, csv: urlsCSV},
		{name: "why", tab: "trouble", read: readWhy, csv: whyCSV},
		{name: "progress", tab: "progress", read: readProgress, csv: progressCSV, fromSnapshot: true},
	} {
		byName[v.name] = v
	}
	return byName
}

// content is one reading of a view. It never changes once it is made.
type content struct {
	title string
	// data is what the view's template sees.
	data any
	// unfinished is set when the reading ran out of time, and the next will get further.
	unfinished bool
	// keep is how long the reading is used, if that is longer than Config.Every.
	keep time.Duration
	at   stamp.Time
}

// page is what the outer template sees.
type page struct {
	Title, Tab, Search string
	// Head is nil if the crawl has never been read.
	Head *head
	Body template.HTML
	// Refusal says what is wrong with the URL. Trouble is why the last read failed; the rest is then from the last good one.
	Refusal, Trouble string
	// Every is the milliseconds until the page is to be fetched again.
	Every int64
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request, v view) {
	p, status := &page{Title: "trawl", Tab: v.tab, Every: s.config.Every.Milliseconds()}, http.StatusOK
	snap, err := s.snapshot(r.Context())
	if snap != nil {
		err = errors.Join(err, s.fill(r.Context(), p, v, newRequest(r, v, snap, s.config)))
	}
	if wrong, ok := errors.AsType[refusal](err); ok {
		p.Refusal, status = wrong.Error(), http.StatusBadRequest
	} else if err != nil {
		p.Trouble, status = err.Error(), http.StatusServiceUnavailable
	}
	var body bytes.Buffer
	if err := s.templates.Execute(&body, p); err != nil {
		http.Error(w, "render the page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // The tab may have been closed.
}

// fill gives the page its head and the view's content. After an error it has the last good content, if there is any.
func (s *Server) fill(ctx context.Context, p *page, v view, r *request) error {
	p.Head, p.Search = newHead(r.snapshot, v.name != "trouble"), r.get("q")
	p.Title = r.Crawl.Name + " · trawl"
	if p.Head.Empty {
		return nil
	}
	c, readErr := s.content(ctx, v, r)
	if c == nil {
		return readErr
	}
	// The page claims to be no fresher than its oldest part.
	p.Head.Read = min(p.Head.Read, c.at)
	p.Title = clip(c.title) + " · " + p.Title
	if c.unfinished && readErr == nil && !s.config.Billed {
		p.Every = min(p.Every, catchUp.Milliseconds())
	}
	var body bytes.Buffer
	if err := s.templates.ExecuteTemplate(&body, v.name, c.data); err != nil {
		return err
	}
	p.Body = template.HTML(body.String()) // The view's own template has escaped it.
	return readErr
}

func (s *Server) content(ctx context.Context, v view, r *request) (*content, error) {
	read := func(ctx context.Context, last *content) (*content, error) {
		began := stamp.Now()
		c, err := v.read(ctx, r, last)
		if err != nil {
			return nil, err
		}
		c.at = stamp.Earliest(c.at, began)
		return c, nil
	}
	if v.fromSnapshot {
		return read(ctx, nil)
	}
	maxAge := func(c *content) time.Duration {
		switch {
		case c == nil:
			return s.config.Every
		case c.unfinished && !s.config.Billed:
			return 0
		}
		return max(s.config.Every, c.keep)
	}
	return r.readings.contents.of(r.link().String()).get(ctx, maxAge, read)
}
