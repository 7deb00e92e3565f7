package report

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl/internal/crawl/scope"
	"trawl/internal/crawl/trap"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
)

// Unknown is the state of a URL that a shard has not admitted.
const Unknown = "unknown"

const (
	// maxFoundOn bounds the trail of pages that leads back to a seed.
	maxFoundOn = 100
	// maxVariants bounds the requests listed for one URL, which may differ by method or body.
	maxVariants = 20
)

// Explanation is one line of `trawl why --json`.
type Explanation struct {
	URL    string `json:"url"`
	Method string `json:"method,omitempty"`
	Body   string `json:"body,omitempty"`
	Geo    string `json:"geo"`
	Pool   string `json:"pool"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`

	Status   int        `json:"status,omitempty"`
	Attempts int        `json:"attempts"`
	Depth    int        `json:"depth"`
	Observed stamp.Time `json:"fetched_at,omitempty"`
	Due      stamp.Time `json:"due,omitempty"`
	Period   *Period    `json:"period,omitempty"`
	// Waits says what holds up its host.
	Waits string `json:"waits,omitempty"`
	// FoundOn holds the page that it was found on, that page's, and so on back to the start.
	FoundOn []string          `json:"found_on,omitempty"`
	Seed    bool              `json:"seed,omitempty"`
	Carry   map[string]string `json:"carried,omitempty"`
	Records []string          `json:"records,omitempty"`
	// Cuts names the limits and trap guards that kept some of its links out.
	Cuts    map[string]int `json:"cuts,omitempty"`
	Archive string         `json:"archive,omitempty"`
}

// Why explains what a shard knows of a URL: each request for it, or why there is none.
func Why(ctx context.Context, shard *frontier.Shard, u weburl.URL) ([]Explanation, error) {
	pages, err := shard.Variants(ctx, u.String(), maxVariants)
	if err != nil {
		return nil, err
	}
	if len(pages) == 0 {
		e := Explanation{URL: u.String(), Geo: shard.Spec.Geo, Pool: shard.Spec.Pool, State: Unknown}
		e.Reason, e.Detail, err = keptOut(ctx, shard, u)
		return []Explanation{e}, err
	}
	lanes, err := shard.ReadLanes(ctx, []string{u.Host()})
	if err != nil {
		return nil, err
	}
	explanations := make([]Explanation, len(pages))
	for i := range pages {
		explanations[i] = explain(shard, &pages[i], &lanes[0].Value)
		explanations[i].Period = periodOf(&pages[i], shard.RevisitRule(u), &lanes[0].Value)
		explanations[i].FoundOn, err = foundOn(ctx, shard, pages[i].Parent)
		if err != nil {
			return nil, err
		}
	}
	return explanations, nil
}

func explain(shard *frontier.Shard, p *frontier.Page, lane *frontier.Lane) Explanation {
	e := Explanation{
		URL: p.URL, Method: p.Method, Body: p.Body, Geo: shard.Spec.Geo, Pool: shard.Spec.Pool,
		State: p.State, Reason: string(p.Reason), Detail: p.Detail, Status: p.Status, Attempts: p.Attempts, Depth: p.Depth,
		Observed: p.Observed, Due: p.Due, Seed: p.Seed && p.Hops == 0, Carry: p.Carry, Cuts: p.Tally.Group(frontier.GroupCut),
	}
	if p.Due != 0 && lane.Trouble != "" {
		e.Waits = fmt.Sprintf("%s (next try %s)", lane.Trouble, lane.Due(frontier.Forever))
	}
	for _, ref := range p.Records {
		e.Records = append(e.Records, ref.Type+" "+ref.ID)
	}
	if p.Archive != nil {
		e.Archive = p.Archive.File
	}
	return e
}

func foundOn(ctx context.Context, shard *frontier.Shard, parent string) (urls []string, err error) {
	for seen := map[string]bool{"": true}; !seen[parent] && len(urls) < maxFoundOn; {
		seen[parent], urls = true, append(urls, parent)
		pages, err := shard.Variants(ctx, parent, 1)
		if err != nil || len(pages) == 0 {
			return urls, err
		}
		parent = pages[0].Parent
	}
	return urls, nil
}

// keptOut names the rule that keeps a URL out, or else what might.
func keptOut(ctx context.Context, shard *frontier.Shard, u weburl.URL) (reason, detail string, err error) {
	if detail := shard.Scope.Refusal(u, scope.Link); detail != "" {
		return string(frontier.ReasonOutOfScope), detail, nil
	}
	if reason := trap.Check(u); reason != "" {
		return reason, "links like it are cut as a trap; `trawl add` admits it all the same", nil
	}
	robots, err := shard.Robots(ctx, u)
	if err != nil {
		return "", "", err
	}
	if ok, rule := robots.Rules.Allows(u.Target()); !ok {
		return "robots.txt", "robots.txt forbids it: " + rule, nil
	}
	lanes, err := shard.Lanes(ctx)
	var counts frontier.Counts
	for i := range lanes {
		counts.Add(lanes[i].Counts, 1)
	}
	detail = "it is in scope, and no link that the crawl followed names it (a redirect may lead to it); `trawl add` admits it"
	if cuts := slices.Sorted(maps.Keys(counts.Group(frontier.GroupCut))); len(cuts) > 0 {
		detail = "it is in scope, but links have been cut by " + strings.Join(cuts, " and ") + ", and it may be among them"
	}
	return "not found", detail, err
}
