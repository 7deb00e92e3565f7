package scaffold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/web/weburl"
)

// maxProbes bounds the requests that are spent on finding out how an API pages.
const maxProbes = 12

var (
	nextName   = regexp.MustCompile(`(?i)(^|[._])(next|next_?(page_?)?(url|uri|link|href)|next_?page|next\.(href|url))$`)
	cursorName = regexp.MustCompile(`(?i)(^|[._])(next_?(page_?)?(cursor|token)|end_?cursor|cursor|continuation(_?token)?|after|next)$`)
	moreName   = regexp.MustCompile(`(?i)^has_?(more|next(_?page)?)$`)
	pageName   = regexp.MustCompile(`(?i)^(_?page|p|page_?(number|num|no)|page\[number\])$`)
	offsetName = regexp.MustCompile(`(?i)^(offset|\$?skip|_?start|from|start_?(at|index)|page\[offset\])$`)
)

// paging is a guess at how an API pages.
type paging struct {
	seed weburl.URL
	rule crawl.Follow
}

// findPaging tries the likely ways to page, and returns the first that the API bears out. Its rule is zero if none is.
func (a *api) findPaging(ctx context.Context, first page, root any) paging {
	for _, guess := range a.guesses(first, root) {
		next, ok := a.nextPage(ctx, guess, first)
		switch {
		case !ok:
		case guess.rule.Param == "" && sameSite(next, first.url):
			// The API itself names the page.
			return guess
		case guess.rule.Param == "":
		case a.turnsThePage(ctx, guess, next):
			return a.fromZero(ctx, guess)
		}
	}
	return paging{seed: first.url}
}

// guesses lists the ways to page, from what the answer says to what is merely common.
func (a *api) guesses(first page, root any) []paging {
	u, all := first.url, places(root, maxNesting)
	guesses := []paging{{u, crawl.Follow{Source: crawl.Source{Header: "Link"}}}}
	var while *crawl.Condition
	if i := slices.IndexFunc(all, func(p place) bool { return moreName.MatchString(p.name()) && p.value == true }); i >= 0 {
		while = &crawl.Condition{JSON: all[i].path}
	}
	for _, rule := range namedPages(first.Header, all) {
		rule.While = while
		guesses = append(guesses, paging{u, rule})
	}
	guesses = append(guesses, a.counts(u, all, while)...)
	if while != nil && a.id != "" {
		// The API says that there is more, and not how to get it. Stripe's and its imitators want the last item's ID.
		last := crawl.Source{JSON: a.list.path + "[-1]" + strings.TrimPrefix(a.fields[0].path, "$")}
		for _, name := range []string{"starting_after", "after"} {
			guesses = append(guesses, paging{u, crawl.Follow{Source: last, Param: name, While: while}})
		}
	}
	return guesses
}

// namedPages returns rules for whatever an answer or its headers call the next page or a cursor.
func namedPages(header http.Header, all []place) (rules []crawl.Follow) {
	consider := func(source crawl.Source, names []string, text string) {
		dotted := strings.Join(names, ".")
		isLink := strings.HasPrefix(text, "http") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "?")
		if isLink && nextName.MatchString(dotted) {
			rules = append(rules, crawl.Follow{Source: source})
		} else if text != "" && cursorName.MatchString(dotted) {
			for _, name := range cursorParams(names[len(names)-1]) {
				rules = append(rules, crawl.Follow{Source: source, Param: name})
			}
		}
	}
	for _, p := range all {
		switch value := p.value.(type) {
		case string, json.Number:
			consider(crawl.Source{JSON: p.path}, p.names, fmt.Sprint(value))
		case []any:
			if strings.HasSuffix(p.name(), "links") {
				rules = append(rules, crawl.Follow{Source: crawl.Source{JSON: p.path + `[?@.rel=="next"].href`}})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		words := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(name), "x-"), "-", "_")
		consider(crawl.Source{Header: name}, []string{words}, header.Get(name))
	}
	return rules
}

// counts returns guesses at a page number or an offset: those that the address or the answer names, and then the common ones.
func (a *api) counts(u weburl.URL, all []place, while *crawl.Condition) (guesses []paging) {
	query, _ := url.ParseQuery(u.Query()) // A malformed parameter is only left out.
	var names []string
	for name := range query {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, p := range all {
		if _, isNumber := p.value.(json.Number); isNumber {
			names = append(names, p.name())
		}
	}
	tried := map[string]bool{}
	for _, name := range append(names, "page", "offset", "_page", "skip", "start") {
		guess := paging{u, crawl.Follow{Param: name, Step: 1, While: while}}
		if offsetName.MatchString(name) {
			guess.rule.Step = len(a.items)
			if !query.Has(name) {
				guess.seed = u.WithParam(name, "0")
			}
		}
		if !tried[name] && (pageName.MatchString(name) || offsetName.MatchString(name)) {
			tried[name], guesses = true, append(guesses, guess)
		}
	}
	return guesses
}

// cursorParams are the likely names of the parameter that takes a cursor: nextPageToken goes in pageToken.
func cursorParams(member string) []string {
	names := []string{member, "cursor", "after"}
	if rest := strings.TrimPrefix(strings.TrimPrefix(member, "next"), "_"); rest != member && rest != "" {
		names = slices.Insert(names, 0, strings.ToLower(rest[:1])+rest[1:])
	}
	return slices.Compact(names)
}

// nextPage returns where a guess leads from the first page, as the crawl would work it out.
func (a *api) nextPage(ctx context.Context, guess paging, first page) (weburl.URL, bool) {
	extractor, err := extract.New(&crawl.Crawl{Follow: []crawl.Follow{guess.rule}})
	if err != nil {
		return weburl.URL{}, false
	}
	result, err := extractor.Extract(ctx, extract.Response{URL: guess.seed, Header: first.Header, Body: first.Body, FromSeed: true})
	if err != nil || len(result.Links) == 0 {
		return weburl.URL{}, false
	}
	return result.Links[0].URL, true
}

// turnsThePage reports whether the API heeds a guess: it answers with other items, or for a count with none.
func (a *api) turnsThePage(ctx context.Context, guess paging, next weburl.URL) bool {
	items, ok := a.probe(ctx, next)
	return ok && !a.isFirstPage(items) && (len(items) > 0 || guess.rule.Step > 0)
}

// fromZero starts the count at page 0 if the API does, which shows in a page 1 that is not the first.
func (a *api) fromZero(ctx context.Context, guess paging) paging {
	name := guess.rule.Param
	if query, _ := url.ParseQuery(guess.seed.Query()); guess.rule.Step != 1 || query.Has(name) {
		return guess
	}
	if items, ok := a.probe(ctx, guess.seed.WithParam(name, "1")); ok && !a.isFirstPage(items) {
		guess.seed = guess.seed.WithParam(name, "0")
	}
	return guess
}

// probe returns the items of another page, if that is a JSON answer.
func (a *api) probe(ctx context.Context, u weburl.URL) (items []any, ok bool) {
	if a.probes == maxProbes {
		return nil, false
	}
	a.probes++
	root, ok := a.visitor.getJSON(ctx, u)
	for _, p := range places(root, maxNesting) {
		if p.path == a.list.path {
			items, _ = p.value.([]any)
		}
	}
	return items, ok
}

// isFirstPage compares items by their IDs, if they have any, since other values may differ from one request to the next.
func (a *api) isFirstPage(items []any) bool {
	return slices.EqualFunc(a.items, items, func(x, y any) bool {
		if a.id == "" {
			return reflect.DeepEqual(x, y)
		}
		return valueAt(x, a.fields[0].path) == valueAt(y, a.fields[0].path)
	})
}

func valueAt(item any, path string) string {
	for _, p := range places(item, maxFieldNesting) {
		if p.path == path {
			return fmt.Sprint(p.value)
		}
	}
	return ""
}

// String writes the rule for a crawl file.
func (p paging) String() string {
	var keys []string
	add := func(key, value string) {
		if value != "" {
			keys = append(keys, key+": "+quoteWord(value))
		}
	}
	add("header", p.rule.Header)
	add("json", p.rule.JSON)
	add("param", p.rule.Param)
	if p.rule.Step > 0 {
		keys = append(keys, fmt.Sprint("step: ", p.rule.Step))
	}
	if p.rule.While != nil {
		keys = append(keys, "while: {json: "+quoteWord(p.rule.While.JSON)+"}")
	}
	return "{" + strings.Join(append(keys, "paginate: true"), ", ") + "}"
}
