package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
	"trawl/shared"
)

// perPage is how many items the APIs of these tests send at a time.
const perPage = 10

// catalogue is the items from first up to end of an API.
type catalogue struct{ first, end int }

// list returns one page of items, from an offset, as a JSON array.
func (c *catalogue) list(offset int) string {
	return "[" + strings.TrimSuffix(each(`{"id":%d,"name":"n%[1]d"},`, c.first+offset, min(c.end, c.first+offset+perPage)), ",") + "]"
}

func (c *catalogue) has(offset int) bool { return c.first+offset < c.end }

// lastOffset is where the last page begins.
func (c *catalogue) lastOffset() int { return (c.end - c.first - 1) / perPage * perPage }

func replyJSON(body string, headers ...string) (*download.Response, error) {
	return reply(http.StatusOK, body, append([]string{"Content-Type", "application/json"}, headers...)...)
}

// numberIn returns the number that follows a name in the request's query or body, or else a default.
func numberIn(request download.Request, name string, otherwise int) int {
	text, _ := url.QueryUnescape(request.URL.Query() + " " + request.Body)
	if m := regexp.MustCompile(`\b` + name + `"?[=:]"?c?(\d+)`).FindStringSubmatch(text); m != nil {
		otherwise, _ = strconv.Atoi(m[1])
	}
	return otherwise
}

// pageOffset is the offset of the request's page, counted from 1.
func pageOffset(request download.Request) int { return (numberIn(request, "page", 1) - 1) * perPage }

// pagingStyle is one way in which an API hands out a catalogue, with the crawl file that reads it.
type pagingStyle struct {
	seed, follow string
	// each selects the items; the default is $[*].
	each string
	// beyond is how many requests it takes, after the last page, to learn that it was the last.
	beyond int
	serve  func(*catalogue, download.Request) (*download.Response, error)
}

func byLinkHeader(c *catalogue, request download.Request) (*download.Response, error) {
	at, link := pageOffset(request), `<http://api.test/items?page=1&f=a,b>; rel="first"`
	if c.has(at + perPage) {
		link += fmt.Sprintf(`,<http://api.test/items?page=%d&f=a,b>; title="a, b; c"; rel="next"`, at/perPage+2)
	}
	return replyJSON(c.list(at), "Link", link)
}

func byPageNumber(c *catalogue, request download.Request) (*download.Response, error) {
	return replyJSON(c.list(pageOffset(request)))
}

// refusingWith answers a page past the end with a status.
func refusingWith(status int) func(*catalogue, download.Request) (*download.Response, error) {
	return func(c *catalogue, request download.Request) (*download.Response, error) {
		if !c.has(pageOffset(request)) {
			return reply(status, "")
		}
		return byPageNumber(c, request)
	}
}

const countPages = "[{param: page, step: 1, paginate: true}]"

func stylesInTheQuery() map[string]pagingStyle {
	return map[string]pagingStyle{
		"Link header":                {follow: "[{header: Link, paginate: true}]", serve: byLinkHeader},
		"Link header without follow": {serve: byLinkHeader},
		"empty last page":            {follow: countPages, beyond: 1, serve: byPageNumber},
		"400 past the end":           {follow: countPages, beyond: 1, serve: refusingWith(http.StatusBadRequest)},
		"404 past the end":           {follow: countPages, beyond: 1, serve: refusingWith(http.StatusNotFound)},
		"204 past the end":           {follow: countPages, beyond: 1, serve: refusingWith(http.StatusNoContent)},
		"last page for ever, with a new time": {follow: countPages, beyond: 1, serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			stamped := fmt.Sprintf(`{"at":%d,`, time.Now().UnixNano())
			return replyJSON(strings.ReplaceAll(c.list(min(pageOffset(request), c.lastOffset())), "{", stamped))
		}},
		"first page again": {follow: countPages, beyond: 1, serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			return replyJSON(c.list(pageOffset(request) % (c.lastOffset() + perPage)))
		}},
		"last page for ever, with a next link": {beyond: 3, serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			at := pageOffset(request)
			return replyJSON(c.list(min(at, c.lastOffset())), "Link", fmt.Sprintf("<?page=%d>; rel=next", at/perPage+2))
		}},
		"offset while there is more": {
			follow: "[{param: offset, step: 10, while: {json: $.has_more}, paginate: true}]", each: "$.data[*]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at := numberIn(request, "offset", 0)
				return replyJSON(fmt.Sprintf(`{"data":%s,"has_more":%t}`, c.list(at), c.has(at+perPage)))
			},
		},
		"cursor in a header": {
			follow: "[{header: x-next-cursor, param: after, while: {header: X-More}, paginate: true}]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at := numberIn(request, "after", 0)
				return replyJSON(c.list(at), "X-Next-Cursor", fmt.Sprintf("c%d/%d", at+perPage, time.Now().Unix()), "X-More", fmt.Sprint(c.has(at+perPage)))
			},
		},
		"a cursor that looks like a trap": {
			follow: "[{header: X-Next, param: after, paginate: true}]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at := numberIn(request, "after", 0)
				if !c.has(at + perPage) {
					return replyJSON(c.list(at))
				}
				return replyJSON(c.list(at), "X-Next", fmt.Sprint(at+perPage, strings.Repeat("A", 30)))
			},
		},
		"next URL in the body": {
			follow: "[{json: $.next, paginate: true}]", each: "$.results[*]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at, next := numberIn(request, "after", 0), "null"
				if c.has(at + perPage) {
					next = fmt.Sprintf(`"/items?after=%d&t=%d"`, at+perPage, time.Now().Unix())
				}
				return replyJSON(fmt.Sprintf(`{"results":%s,"next":%s}`, c.list(at), next))
			},
		},
	}
}

func stylesInTheBody() map[string]pagingStyle {
	return map[string]pagingStyle{
		"Algolia": {
			seed:   "{url: 'http://api.test/items', json: {requests: [{indexName: p, params: 'query=a%20b&page=0'}]}}",
			follow: "[{param: requests.0.params.page, step: 1, paginate: true}]", each: "$.results[0].hits[*]", beyond: 1,
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				return replyJSON(`{"results":[{"hits":` + c.list(numberIn(request, "page", 0)*perPage) + `}]}`)
			},
		},
		"GraphQL": {
			seed:   "{url: 'http://api.test/items', json: {query: '{items{id}}', variables: {first: 10}}}",
			follow: "[{json: $.data.pageInfo.endCursor, param: variables.after, while: {json: $.data.pageInfo.hasNextPage}, paginate: true}]",
			each:   "$.data.nodes[*]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at := numberIn(request, "after", 0)
				return replyJSON(fmt.Sprintf(`{"data":{"nodes":%s,"pageInfo":{"endCursor":"c%d","hasNextPage":%t}}}`, c.list(at), at+perPage, c.has(at+perPage)))
			},
		},
		"a form": {seed: "{url: 'http://api.test/items', form: {action: more}}", follow: countPages, beyond: 1, serve: byPageNumber},
		"a cursor back to the seed, whose keys are in another order": {
			seed:   "{url: 'http://api.test/items', json: {q: mug, page: 1}}",
			follow: "[{json: $.next, param: page, paginate: true}]", each: "$.hits[*]",
			serve: func(c *catalogue, request download.Request) (*download.Response, error) {
				at := pageOffset(request)
				return replyJSON(fmt.Sprintf(`{"hits":%s,"next":%d}`, c.list(at), (at+perPage)%(c.lastOffset()+perPage)/perPage+1))
			},
		},
	}
}

// open starts a crawl of a catalogue in this style.
func (s pagingStyle) open(w *world, c *catalogue, start func()) {
	w.script = func(request download.Request) (*download.Response, error) { return s.serve(c, request) }
	file := fmt.Sprintf("name: sim\nseeds: [%s]\nrevisit: 30m\nscope: {max_depth: 0}\n", cmp.Or(s.seed, "http://api.test/items")) + fastPace +
		fmt.Sprintf("records: [{type: item, match: ^/items, each: {json: '%s'}, id: id, fields: {id: {json: $.id}, name: {json: $.name}}, expect: {name: 100%%}}]\n",
			cmp.Or(s.each, "$[*]"))
	if s.follow != "" {
		file += "follow: " + s.follow
	}
	w.deploy(file)
	start()
}

// wantWell fails unless the crawl has this many pages done, and nothing to report.
func (r *region) wantWell(done int) {
	r.world.t.Helper()
	if s := r.status(); s.Pages.Done != done || s.Pages.Failed+s.Pages.Pending+len(s.Cuts)+len(s.Problems) > 0 || !s.Health.OK {
		text, _ := json.Marshal(s)
		r.world.t.Errorf("want %d pages done and no complaint: %s", done, text)
	}
}

func TestEveryStyleOfPagingReadsAllAndFollowsAShrinkingListing(t *testing.T) {
	for _, styles := range []map[string]pagingStyle{stylesInTheQuery(), stylesInTheBody()} {
		for name, style := range styles {
			t.Run(name, func(t *testing.T) {
				eachRunner(t, func(w *world, r *region, start func()) {
					c := &catalogue{end: 45}
					style.open(w, c, start)
					for _, pass := range []struct{ pages, records, nextFirst, nextEnd int }{{5, 45, 30, 50}, {2, 50, 0, 65}, {7, 65, 0, 65}} {
						w.sleep(15 * time.Minute)
						r.wantRecords("exist", anyRecord, pass.records)
						r.wantWell(pass.pages + style.beyond)
						if asked := countAsked(w.takeAsked(), "/items"); asked != pass.pages+style.beyond {
							w.t.Errorf("a pass over %d pages took %d requests", pass.pages, asked)
						}
						w.change(func() { c.first, c.end = pass.nextFirst, pass.nextEnd })
						w.sleep(14 * time.Minute)
					}
					r.wantRecords("have changed", hasChanged, 0)
				})
			})
		}
	}
}

func TestACountThatFailsHalfWayGoesOnFromThereOrIsReported(t *testing.T) {
	for name, failure := range map[string]script{
		"500":  func(download.Request) (*download.Response, error) { return reply(http.StatusInternalServerError, "") },
		"HTML": func(download.Request) (*download.Response, error) { return reply(http.StatusOK, "<p>Oops") },
		"text": func(download.Request) (*download.Response, error) {
			return reply(200, "Busy", "Content-Type", "text/plain")
		},
		"an error": func(download.Request) (*download.Response, error) { return replyJSON(`{"errors":["busy"]}`) },
	} {
		for failures, want := range map[int]int{2: 45, 100: 20} {
			t.Run(fmt.Sprint(name, "/", failures), func(t *testing.T) {
				eachRunner(t, func(w *world, r *region, start func()) {
					left := failures
					pagingStyle{follow: countPages, serve: func(c *catalogue, request download.Request) (*download.Response, error) {
						if numberIn(request, "page", 1) == 3 && left > 0 {
							left--
							return failure(request)
						}
						return byPageNumber(c, request)
					}}.open(w, &catalogue{end: 45}, start)
					w.sleep(20 * time.Minute)
					r.wantRecords("exist", anyRecord, want)
					if third := r.lookUp("http://api.test/items?page=3"); (third.State == frontier.Done) != (want == 45) {
						w.t.Errorf("the third page is %+v", third)
					}
				})
			})
		}
	}
}

func TestItemsThatShiftDuringAPassAreStoredOnceAndCaughtUpWith(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		// Between the first pages, a whole page of items is added at the front, and then three are taken away.
		shifts := []int{-perPage, 0, 3}
		pagingStyle{serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			response, err := byLinkHeader(c, request)
			if len(shifts) > 0 && request.URL.Path() == "/items" {
				c.first, shifts = c.first+shifts[0], shifts[1:]
			}
			return response, err
		}}.open(w, &catalogue{first: 10, end: 55}, start)
		w.sleep(15 * time.Minute)
		r.wantRecords("exist after the first pass", anyRecord, 42)
		w.sleep(30 * time.Minute)
		r.wantRecords("are in their first version", func(r shared.Record) bool { return r.Version == 1 }, 52)
	})
}

func TestAChainThatStopsShortOfItsEndSaysWhy(t *testing.T) {
	linking := func(link string, headers ...string) pagingStyle {
		return pagingStyle{serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			next := strings.Replace(link, "N", fmt.Sprint(numberIn(request, "p", 0)+1), 1)
			return replyJSON(c.list(pageOffset(request)), append(headers, "Link", "<"+next+">; rel=next")...)
		}}
	}
	for want, style := range map[string]pagingStyle{
		"next page out of scope":      linking("http://inner.test/items?page=2"),
		"next page not followed":      linking("?page=2", "X-Robots-Tag", "nofollow"),
		"next page repeats the first": linking("?p=N"),
		"endless empty pages":         linking("?page=9&p=N"),
		"repeats the first": {follow: "[{param: ofset, step: 10, while: {header: X-More}, paginate: true}]", serve: func(c *catalogue, _ download.Request) (*download.Response, error) {
			return replyJSON(c.list(0), "X-More", "true")
		}},
		"is the same request": {follow: "[{header: X-Scroll, param: page, while: {header: X-More}, paginate: true}]", serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			return replyJSON(c.list(pageOffset(request)), "X-More", "true", "X-Scroll", "2")
		}},
		"fewer items than step": {follow: "[{param: offset, step: 20, paginate: true}]", serve: func(c *catalogue, request download.Request) (*download.Response, error) {
			return replyJSON(c.list(numberIn(request, "offset", 0)))
		}},
	} {
		t.Run(want, func(t *testing.T) {
			eachRunner(t, func(w *world, r *region, start func()) {
				style.open(w, &catalogue{end: 45}, start)
				w.sleep(25 * time.Minute)
				if s := r.status(); !strings.Contains(fmt.Sprint(s.Cuts, s.Problems), want) || s.Pages.Pending > 0 {
					w.t.Errorf("cut: %v, problems: %v, pages: %+v", s.Cuts, s.Problems, s.Pages)
				}
			})
		})
	}
}

func TestLoadMoreCountsThroughHTMLAndLeavesDetailPagesAlone(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/p/"); ok {
				return reply(http.StatusOK, fmt.Sprintf(`<h1>P%d</h1><a class=tile href="/p/0">Popular</a>`, n))
			}
			if request.URL.Query() != "" {
				return reply(http.StatusMovedPermanently, "", "Location", fmt.Sprint("/more/", numberIn(request, "page", 0)))
			}
			page, _ := numberAfter(request, "/more/")
			at := max(page-1, 0) * perPage
			return reply(http.StatusOK, `<a class=tile href="/p/0">Popular</a>`+each(`<a class=tile href="/p/%d">x</a>`, at, min(at+perPage, 25)))
		}
		w.deploy("name: sim\nseeds: [http://shop.test/more]\nfollow: [a.tile, {param: page, step: 1}]\n" + fastPace +
			"records: [{type: product, match: ^/p/, id: name, fields: {name: h1}}]")
		start()
		w.sleep(10 * time.Minute)
		r.wantRecords("exist", anyRecord, 25)
		if asked := w.takeAsked(); countAsked(asked, "/p/") != 25 || countAsked(asked, "/more?") != 4 {
			w.t.Errorf("asked for %v", asked)
		}
	})
}

func TestATemplateLeadsFromAListToItsDetailsAndCountsTheItemsThatItCannotFill(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			switch {
			case request.Method == http.MethodPost:
				return replyJSON(request.Body)
			case request.URL.Query() == "":
				return replyJSON(`[{"id":1},{"id":"//evil.test/?\"a\"#"},{"id":".."},{"name":"no ID"}]`)
			}
			return replyJSON("[]")
		}
		w.deploy("name: sim\nseeds: [http://api.test/jobs]\n" + fastPace + `follow:
  - {param: page, step: 1}
  - {each: {json: '$[*]'}, url: '/job/{id}', post: {json: {job: {id}}}}
records: [{type: job, match: ^/job/, id: job, fields: {job: {json: $.job}}}]`)
		start()
		w.sleep(10 * time.Minute)
		r.wantRecords("keep a number", holding(`"job":1`), 1)
		r.wantRecords("keep their text", holding(`"job":"//evil.test/?\"a\"#"`), 1)
		if countAsked(w.takeAsked(), "/job/%2F%2Fevil.test%2F%3F%22a%22%23") != 1 {
			w.t.Error("the ID was not escaped")
		}
		if got, want := fmt.Sprint(r.status().Problems), "map[follow rule 2: no value for {id}:1 follow rule 2: {id} is only dots:1]"; got != want {
			w.t.Errorf("problems are %s, want %s", got, want)
		}
	})
}
