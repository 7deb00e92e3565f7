package scaffold

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

// Actions are links that lead to no content, and that may change something when followed.
var (
	// actionPath is anchored, so that a category such as /garden/cart does not match. It leaves out
	// "basket" and "bag", which shops also sell.
	actionPath = regexp.MustCompile(`(?i)^((?:/[a-z]{2}(?:[-_][a-z]{2})?){0,2}(?:/index\.php|/shop|/customer|/users?|/auth)?/(?:` +
		`cart|shopping[-_]?cart|checkout|log[-_]?(?:in|out|off)|sign[-_]?(?:in|out|up)|register|(?:my[-_]?)?account|wish[-_]?list|compare|wp-login|wp-admin|` +
		`warenkorb|kasse|mein-konto|anmelden|panier|mon-compte|connexion|carrito|mi-cuenta|carrinho|carrello|winkelwagen|koszyk|kosik|varukorg` +
		`))(?:[/.]|$)`)
	actionArg = regexp.MustCompile(`(?i)(?:^|&)((?:add[-_]?to[-_]?(?:cart|basket|wishlist|compare)|remove_item|replytocom)=|` +
		`(?:route|controller|action|main_page)=(?:checkout|account|cart|shopping_cart|login|logout|authentication|my-account|add2basket|add_to_cart|buy_now)\b)`)
)

// maxListedActions is how many URLs of a sitemap a pattern may exclude. A sitemap may list the
// cart, but many pages under one path are content.
const maxListedActions = 3

// refinementArg names the parameters that sort or filter a listing.
var refinementArg = regexp.MustCompile(`(?i)^(sort[\w-]{0,12}|order(_?by|_?way)?|dir|srule|limit|per_?page|page_?size|view|display|product_list_\w{1,8}|` +
	`(filter|facet)[\w.%-]{0,40}|pref[nv]\d|(min|max)_?price|price(_?(min|max|from|to))?|p(min|max)|colou?r|size|brand|manufacturer|rating)$`)

// actionOf returns a pattern that excludes the URL, if it is an action.
func actionOf(u weburl.URL) string {
	if m := actionPath.FindStringSubmatch(u.Path()); m != nil {
		return "^" + regexp.QuoteMeta(m[1]) + "([/.?]|$)"
	}
	if m := actionArg.FindStringSubmatch(u.Query()); m != nil {
		return "[?&]" + regexp.QuoteMeta(m[1])
	}
	return ""
}

func refinementsOf(u weburl.URL) []string {
	var names []string
	for arg := range strings.SplitSeq(u.Query(), "&") {
		if name, _, valued := strings.Cut(arg, "="); valued && refinementArg.MatchString(name) {
			names = append(names, name)
		}
	}
	return names
}

// actionExcludes returns patterns for the actions that were seen, less any that would exclude the seed or a product.
func (s *survey) actionExcludes() []string {
	patterns := map[string]bool{}
	for _, l := range s.leads.all {
		if pattern := actionOf(l.url); pattern != "" {
			patterns[pattern] = true
		}
	}
	for _, u := range append([]weburl.URL{s.seed}, s.products...) {
		delete(patterns, actionOf(u))
	}
	listed := map[string]int{}
	for _, l := range s.leads.all {
		if pattern := actionOf(l.url); l.listed {
			listed[pattern]++
			if listed[pattern] > maxListedActions {
				delete(patterns, pattern)
			}
		}
	}
	return slices.Sorted(maps.Keys(patterns))
}

// refinementExclude returns one pattern for the sorting and filtering parameters, or none. A
// parameter is left out if some page was linked only with it, as "?page=2&sort=name" may be.
func (s *survey) refinementExclude() string {
	known := map[string]bool{}
	for _, l := range s.leads.all {
		if len(refinementsOf(l.url)) == 0 {
			known[unrefined(l.url)] = true
		}
	}
	safe := map[string]bool{}
	for _, l := range s.leads.all {
		if actionOf(l.url) != "" {
			continue
		}
		for _, name := range refinementsOf(l.url) {
			if was, seen := safe[name]; was || !seen {
				safe[name] = known[unrefined(l.url)] && !l.listed && l.url.Key() != s.seed.Key()
			}
		}
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(safe)) {
		if safe[name] {
			names = append(names, regexp.QuoteMeta(name))
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "[?&]" + names[0] + "="
	}
	return "[?&](" + strings.Join(names, "|") + ")="
}

// unrefined identifies a listing whatever its sorting and filtering.
func unrefined(u weburl.URL) string {
	path, query, _ := strings.Cut(u.Key(), "?")
	args := slices.DeleteFunc(strings.Split(query, "&"), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return arg == "page=1" || refinementArg.MatchString(name)
	})
	return path + "?" + strings.Join(args, "&")
}
