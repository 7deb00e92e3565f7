package ui

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// maxTrail is how many pages back a URL remembers.
	maxTrail = 20
	// readTime is how long a view that can be shown in part reads before it is. Billed reads cross a network, and get billedReadTime.
	readTime, billedReadTime = 100 * time.Millisecond, 3 * time.Second
	// billedScanAge is how long a scan is used where reads are billed.
	billedScanAge = 5 * time.Minute
)

// request is what a view is asked for, and the crawl to answer from.
type request struct {
	*snapshot
	view   string
	query  url.Values
	billed bool
}

func newRequest(r *http.Request, v view, snap *snapshot, config Config) *request {
	query := r.URL.Query()
	for name, values := range query {
		for i, value := range values {
			values[i] = strings.ToValidUTF8(value, "\uFFFD")
		}
		// A form sends its empty fields too.
		if strings.TrimSpace(values[0]) == "" {
			delete(query, name)
		}
	}
	return &request{snapshot: snap, view: v.name, query: query, billed: config.Billed}
}

func (r *request) get(name string) string { return strings.TrimSpace(r.query.Get(name)) }

// deadline is when a view that begins to read now is to be shown, finished or not.
func (r *request) deadline() time.Time {
	if r.billed {
		return time.Now().Add(billedReadTime)
	}
	return time.Now().Add(readTime)
}

// refusal is something wrong with a URL, and not with the crawl.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// errPlace is a damaged "after" parameter.
var errPlace = refuse("this address has lost its place in the list; go to the first page")

// link is the address of a view.
type link struct {
	view  string
	query url.Values
}

// linkTo takes the parameters as pairs of a name and a value.
func linkTo(view string, params ...string) link { return link{view: view}.with(params...) }

func (r *request) link() link { return link{r.view, r.query} }

// with sets pairs of a name and a value. An empty value removes the name.
func (l link) with(params ...string) link {
	query := url.Values{}
	maps.Copy(query, l.query)
	for pair := range slices.Chunk(params, 2) {
		query.Del(pair[0])
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return link{l.view, query}
}

func (l link) String() string {
	if l.view == "changes" {
		return l.at("/")
	}
	return l.at("/" + l.view)
}

// csv is the address of the view's download.
func (l link) csv() string { return l.at("/" + l.view + csvSuffix) }

func (l link) at(path string) string {
	if len(l.query) == 0 {
		return path
	}
	return path + "?" + l.query.Encode()
}

// after is where the page on show begins. Lists can be read only forwards, so the URL also has the places before it.
func (r *request) after() string {
	trail := r.query["after"]
	if len(trail) == 0 {
		return ""
	}
	return trail[len(trail)-1]
}

// pager holds the links to a list's other pages. One that leads nowhere is empty.
type pager struct{ First, Previous, Next string }

func (r *request) pager(next string) (p pager) {
	trail := r.query["after"]
	to := func(places []string) string {
		l := r.link().with("after", "")
		if len(places) > 0 {
			l.query["after"] = places[max(0, len(places)-maxTrail):]
		}
		return l.String()
	}
	if len(trail) > 1 {
		p.First = to(nil)
	}
	if len(trail) > 0 {
		p.Previous = to(trail[:len(trail)-1])
	}
	if next != "" {
		p.Next = to(append(slices.Clone(trail), next))
	}
	return p
}

// selector is a form's choice among values.
type selector struct {
	Name, Label string
	Options     []option
}

type option struct {
	Value, Text string
	Chosen      bool
}

// selector offers "any", and then the values. The one in the URL is among them, whatever it is.
func (r *request) selector(name, label, anyText string, values []string) selector {
	chosen := r.get(name)
	if chosen != "" && !slices.Contains(values, chosen) {
		values = append(slices.Clone(values), chosen)
	}
	s := selector{Name: name, Label: label, Options: []option{{Text: anyText, Chosen: chosen == ""}}}
	for _, value := range values {
		s.Options = append(s.Options, option{value, value, value == chosen})
	}
	return s
}

// recordSelectors offers the crawl's types and geos.
func (r *request) recordSelectors() []selector {
	var geos []string
	for _, shard := range slices.Concat(r.status.Shards, r.status.Orphans) {
		geos = append(geos, shard.Geo)
	}
	slices.Sort(geos)
	return []selector{r.selector("type", "Type", "All types", r.Crawl.Types()), r.selector("geo", "Geo", "All geos", slices.Compact(geos))}
}
