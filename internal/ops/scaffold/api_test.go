package scaffold

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func wantLines(t *testing.T, r Result, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(string(r.YAML), line+"\n") {
			t.Errorf("no line ends with %q", line)
		}
	}
}

func TestAnAPIsPagingIsKeptOnlyIfTheAPIHeedsIt(t *testing.T) {
	const first, second = `[{"id":1},{"id":2}]`, `[{"id":3}]`
	for name, c := range map[string]struct {
		pages      map[string]string
		seed, rule string
	}{
		"next URL": {
			map[string]string{"/jobs": `{"results":` + first + `,"links":{"next":{"href":"SITE/jobs?x=1"}}}`},
			"/jobs", "{json: $.links.next.href, paginate: true}",
		},
		"cursor": {
			map[string]string{"/jobs": `{"items":` + first + `,"nextPageToken":"a","hasMore":true}`, "/jobs?pageToken=a": `{"items":` + second + `}`},
			"/jobs", "{json: $.nextPageToken, param: pageToken, while: {json: $.hasMore}, paginate: true}",
		},
		"a cursor that is a number": {
			map[string]string{"/jobs": `{"items":` + first + `,"next_cursor":7}`, "/jobs?cursor=7": `{"items":` + second + `}`},
			"/jobs", "{json: $.next_cursor, param: cursor, paginate: true}",
		},
		"a list of links": {
			map[string]string{"/jobs": `{"items":` + first + `,"links":[{"rel":"self","href":"/jobs"},{"rel":"next","href":"/jobs?x=1"}]}`},
			"/jobs", `{json: '$.links[?@.rel=="next"].href', paginate: true}`,
		},
		"the last ID": {
			map[string]string{"/jobs": `{"data":` + first + `,"has_more":true}`, "/jobs?starting_after=2": `{"data":` + second + `}`},
			"/jobs", "{json: '$.data[-1].id', param: starting_after, while: {json: $.has_more}, paginate: true}",
		},
		"JSONP and JSON Lines": {
			map[string]string{"/jobs": "{\"id\":1}\n{\"id\":2}\n", "/jobs?page=2": "show(" + second + ");"},
			"/jobs", "{param: page, step: 1, paginate: true}",
		},
		"page": {
			map[string]string{"/jobs": first, "/jobs?page=1": first, "/jobs?page=2": second},
			"/jobs", "{param: page, step: 1, paginate: true}",
		},
		"page from zero": {
			map[string]string{"/jobs": first, "/jobs?page=1": second, "/jobs?page=2": "[]"},
			"/jobs?page=0'", "{param: page, step: 1, paginate: true}",
		},
		"offset, where page is ignored": {
			map[string]string{"/jobs": first, "/jobs?page=2": first, "/jobs?offset=2": second},
			"/jobs?offset=0'", "{param: offset, step: 2, paginate: true}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, result := draft(t, serve(t, c.pages).URL+"/jobs")
			wantLines(t, result, c.seed, c.rule, "type: job", "id: id")
		})
	}
}

func TestACursorInAHeaderIsFound(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Next-Cursor", "b")
		fmt.Fprintf(w, `[{"id":"a%s"}]`, r.URL.Query().Get("cursor"))
	}))
	defer s.Close()
	_, result := draft(t, s.URL+"/jobs")
	wantLines(t, result, "{header: 'X-Next-Cursor', param: cursor, paginate: true}")
}

func TestAnAPIsItemsIDAndFieldsAreFoundWhateverTheirNames(t *testing.T) {
	s := serve(t, map[string]string{"/v2/companies": `{"facets":[{"a":1},{"a":2},{"a":3}],"the data":{"firms":[
		{"group_id":1,"ref_id":"a","o'dd: #key":1,"null":2,"owner":{"login":"x"}},{"group_id":1,"ref_id":"b","late":true}]}}`})
	c, result := draft(t, s.URL+"/v2/companies")
	wantLines(t, result, "type: company", `each: {json: '$["the data"].firms[*]'}`, "id: ref_id", "late: {json: $.late}",
		"owner_login: {json: $.owner.login}", `o_dd_key: {json: '$["o''dd: #key"]'}`)
	wantNote(t, result, "Found no way to a next page")
	if c.Follow != nil || len(s.requests()) > 2+maxProbes {
		t.Errorf("follow is %v after %q", c.Follow, s.requests())
	}
}

func TestAnAnswerWithoutAListIsOneRecordOrAnError(t *testing.T) {
	s := serve(t, map[string]string{"/job/1": `{"id":1,"tags":[{"name":"a"}]}`, "/none": `{"items":[]}`})
	if c, _ := draft(t, s.URL+"/job/1"); c.Rules[0].Each != nil {
		t.Errorf("the rule has each: %v", c.Rules[0].Each)
	}
	if _, err := Draft(t.Context(), s.URL+"/none", userAgent, nil); err == nil || !strings.Contains(err.Error(), "no items") {
		t.Errorf("got %v", err)
	}
}

func TestAShopsOwnListingIsUsedWhereRobotsAllows(t *testing.T) {
	for target, pages := range map[string]map[string]string{
		"/products.json?limit=250": {
			"/": `<script src="//cdn.shopify.com/a.js"></script>` + mug, "/products.json": `{"products":[{"id":1,"variants":[]}]}`,
		},
		"/wp-json/wc/store/v1/products?per_page=100": {
			"/": `<body class=woocommerce>` + mug, "/wp-json/wc/store/v1/products": `[{"id":1,"prices":{}}]`,
		},
	} {
		s := serve(t, pages)
		if c, _ := draft(t, s.URL); c.Shards[0].Seeds.Starts()[0] != s.URL+target {
			t.Errorf("the seed is %v, want %s", c.Shards[0].Seeds.Starts(), target)
		}
		for _, forbidden := range []string{"/*json", "/*page="} {
			pages["/robots.txt"] = "User-agent: *\nDisallow: " + forbidden
			s = serve(t, pages)
			if c, _ := draft(t, s.URL); c.Rules[0].Preset != crawl.PresetProduct || strings.Contains(strings.Join(s.requests(), " "), "json") {
				t.Errorf("with %s forbidden, it asked for %q", forbidden, s.requests())
			}
		}
	}
}
