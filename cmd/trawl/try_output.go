package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/stage/fetch"
	"trawl/internal/state/frontier"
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
	// Steps says, for each record, how each field was read.
	Steps   []map[string][]extract.Step `json:"steps"`
	Rules   []triedRule                 `json:"rules"`
	Dropped []droppedItem               `json:"dropped"`
}

// describeTrial lists the stored records in the order in which the page has them.
func describeTrial(c *crawl.Crawl, trial *fetch.Trial, stored []shared.Record) tried {
	t := tried{Records: []shared.Record{}, Links: []string{}, Origins: []map[string]string{}, Problems: []string{}}
	t.Steps = []map[string][]extract.Step{}
	t.Rules, t.Dropped = describeRules(c, trial)
	steps := map[[2]string]map[string][]extract.Step{}
	byID, origins := map[[2]string]shared.Record{}, map[[2]string]map[string]string{}
	for _, r := range stored {
		byID[[2]string{r.Type, r.ID}] = r
	}
	for _, found := range trial.Page.Records {
		id := [2]string{found.Type, found.ID}
		if found.OnlyIfStored {
			continue
		}
		if origins[id] == nil {
			origins[id], steps[id] = map[string]string{}, map[string][]extract.Step{}
			if r, ok := byID[id]; ok {
				t.Records, t.Origins, t.Steps = append(t.Records, r), append(t.Origins, origins[id]), append(t.Steps, steps[id])
			} else {
				t.Problems = append(t.Problems, fmt.Sprintf("%s %s would not be stored: record size limit", found.Type, found.ID))
			}
		}
		maps.Copy(origins[id], found.Origins)
		maps.Copy(steps[id], found.Steps)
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
	for _, reason := range slices.Sorted(maps.Keys(trial.Page.LinkProblems)) {
		t.Problems = append(t.Problems, fmt.Sprintf("%s, on %s", reason, plural(trial.Page.LinkProblems[reason], "item")))
	}
	if more := trial.Page.Overflowed; more > 0 {
		t.Problems = append(t.Problems, fmt.Sprintf("the feed has %s more, which a crawl stores and try does not show", plural(more, "record")))
	}
	if len(trial.Page.Rules) == 0 {
		t.Problems = append(t.Problems, "no rule matches "+cmp.Or(trial.Location, trial.Request.URL))
	}
	for _, reason := range largestFirst(trial.Tally.Group(frontier.GroupCut)) {
		t.Problems = append(t.Problems, "links were cut: "+reason)
	}
	return t
}

func (a *cli) printTrial(c *crawl.Crawl, t tried, asJSON bool) error {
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
		if i < explainedItems {
			printSteps(out, c, r.Type, t.Steps[i], false)
		}
	}
	printRules(out, c, t)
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
