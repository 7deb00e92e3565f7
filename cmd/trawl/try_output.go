package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/stage/fetch"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// shownLinks is how many links try lists for people.
const shownLinks = 25

// tried is `trawl try --json`.
type tried struct {
	Records []shared.Record `json:"records"`
	Links   []string        `json:"links"`
	// Origins says, for each record, where its values came from.
	Origins  []map[string]string `json:"origins"`
	Problems []string            `json:"problems"`
}

func describeTrial(c *crawl.Crawl, shard *frontier.Shard, trial *fetch.Trial) tried {
	t := tried{Records: []shared.Record{}, Links: []string{}, Origins: []map[string]string{}, Problems: []string{}}
	at, fields := trial.At.String(), []map[string]json.RawMessage{}
	place := map[[2]string]int{}
	for _, r := range trial.Page.Records {
		i, seen := place[[2]string{r.Type, r.ID}]
		if !seen {
			i, place[[2]string{r.Type, r.ID}] = len(t.Records), len(t.Records)
			t.Origins, fields = append(t.Origins, map[string]string{}), append(fields, map[string]json.RawMessage{})
			t.Records = append(t.Records, shared.Record{
				Type: r.Type, ID: r.ID, Geo: shard.Spec.Geo, Pool: shard.Spec.Pool, State: shared.Live, Version: 1,
				URL: cmp.Or(trial.Location, trial.Request.URL), Region: regions.Local, FirstSeen: at, LastSeen: at, LastChanged: at,
			})
		}
		// Rules for one type merge, and the later wins.
		maps.Copy(fields[i], r.Fields)
		maps.Copy(t.Origins[i], r.Origins)
		t.Records[i].Fields = records.Object(c.Fields(r.Type), fields[i])
		if r.Gone {
			t.Records[i].State = shared.Gone
		}
	}
	linked := map[string]bool{}
	for _, link := range trial.Links {
		if u, err := weburl.Parse(link.URL); err == nil && !linked[u.Host()+link.Identity(u)] {
			linked[u.Host()+link.Identity(u)], t.Links = true, append(t.Links, link.URL)
		}
	}
	for _, fit := range trial.Page.Rules {
		t.Problems = append(t.Problems, fit.Details...)
	}
	if len(trial.Page.Rules) == 0 {
		t.Problems = append(t.Problems, "no rule matches "+cmp.Or(trial.Location, trial.Request.URL))
	}
	for _, reason := range largestFirst(trial.Tally.Group(frontier.GroupCut)) {
		t.Problems = append(t.Problems, "links were cut: "+reason)
	}
	return t
}

func (a *cli) printTrial(c *crawl.Crawl, shard *frontier.Shard, trial *fetch.Trial, asJSON bool) error {
	t := describeTrial(c, shard, trial)
	for _, problem := range t.Problems {
		a.say("note: %s", problem)
	}
	if asJSON {
		return a.printJSON(t)
	}
	out := newSheet(a.stdout)
	if len(t.Records) == 0 {
		out.section("No records")
	}
	for i, r := range t.Records {
		out.section(strings.TrimSuffix(fmt.Sprintf("%s %s (%s)", r.Type, r.ID, r.State), " (live)"))
		printFields(out, c, r, t.Origins[i])
	}
	out.section(plural(len(t.Links), "link") + " in scope")
	for i, link := range t.Links {
		if i == shownLinks {
			out.row("", fmt.Sprintf("and %s more; --json lists them all", count(len(t.Links)-i)))
			break
		}
		out.row("", link)
	}
	return out.print()
}
