package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/ops/changes"
	"trawl/internal/stage/fetch"
	"trawl/internal/web/weburl"
)

// explainedItems is how many records, and how many dropped items, try shows the steps of for people.
const explainedItems = 20

// triedRule is what one of the crawl's rules made of the page.
type triedRule struct {
	// Rule counts from one, in the file's order.
	Rule  int    `json:"rule"`
	Type  string `json:"type"`
	Items int    `json:"items"`
	// Problems counts its dropped items and refused values.
	Problems map[string]int `json:"problems,omitempty"`
	// Why is set if it gave no record.
	Why string `json:"why,omitempty"`
}

// droppedItem is an item that gave no record.
type droppedItem struct {
	Rule   int                       `json:"rule"`
	Type   string                    `json:"type"`
	Item   int                       `json:"item"`
	ID     string                    `json:"id,omitempty"`
	Reason string                    `json:"reason"`
	Steps  map[string][]extract.Step `json:"steps"`
}

func describeRules(c *crawl.Crawl, trial *fetch.Trial) ([]triedRule, []droppedItem) {
	rules, dropped := []triedRule{}, []droppedItem{}
	u, _ := weburl.Parse(cmp.Or(trial.Location, trial.Request.URL)) // It has been requested.
	for i, rule := range c.Rules {
		tried := triedRule{Rule: i + 1, Type: rule.Type}
		at := slices.IndexFunc(trial.Page.Rules, func(fit extract.RuleResult) bool { return fit.Rule == i })
		if at < 0 {
			tried.Why = fmt.Sprintf("its match '%s' does not fit the path and query %s", rule.Match, u.Target())
			rules = append(rules, tried)
			continue
		}
		fit := &trial.Page.Rules[at]
		tried.Items, tried.Problems = fit.Items, fit.Problems
		if !slices.ContainsFunc(trial.Page.Records, func(r extract.Record) bool { return r.Rule == i && !r.OnlyIfStored }) {
			tried.Why = whyNoRecord(fit)
		}
		rules = append(rules, tried)
		for _, item := range fit.Dropped {
			dropped = append(dropped, droppedItem{Rule: i + 1, Type: rule.Type, Item: item.Position, ID: item.ID, Reason: item.Reason, Steps: item.Steps})
		}
	}
	return rules, dropped
}

func whyNoRecord(fit *extract.RuleResult) string {
	switch {
	case fit.Gone:
		return "its gone_when holds for the page"
	case fit.Items == 0:
		return fit.NoItems
	case len(fit.Problems) == 0:
		return "its items are gone, and fail where"
	}
	return fmt.Sprintf("none of its %s is kept", plural(fit.Items, "item"))
}

// printRules lists the dropped items, and the rules that have something to explain.
func printRules(out *sheet, c *crawl.Crawl, t tried) {
	for i, item := range t.Dropped {
		if i == explainedItems {
			out.section("More items were dropped; --json has up to 100 for each rule")
			break
		}
		name := cmp.Or(item.ID, fmt.Sprintf("item %d", item.Item))
		out.section(fmt.Sprintf("Dropped %s %s: %s", item.Type, name, item.Reason))
		printSteps(out, c, item.Type, item.Steps, true)
	}
	for _, rule := range t.Rules {
		title := fmt.Sprintf("Rule %d (%s)", rule.Rule, rule.Type)
		switch {
		case rule.Why != "":
			out.section(title + " gave no record: " + rule.Why)
		case len(rule.Problems) > 0:
			out.section(title + " found " + plural(rule.Items, "item"))
		}
		for _, reason := range largestFirst(rule.Problems) {
			out.row("", reason, count(rule.Problems[reason]))
		}
	}
}

// printSteps shows how each field was read. Unless all is set, it leaves out a stored field that is just its source's value.
func printSteps(out *sheet, c *crawl.Crawl, recordType string, steps map[string][]extract.Step, all bool) {
	shown := map[string]bool{}
	for _, rule := range c.Rules {
		for i, f := range rule.AllFields() {
			own, isKept := steps[f.Name], i < len(rule.Fields)
			isPlain := len(own) == 1 && own[0].Error == "" && (own[0].Value != nil || own[0].Name == "preset")
			if rule.Type != recordType || shown[f.Name] || len(own) == 0 || isKept && isPlain && !all {
				continue
			}
			shown[f.Name] = true
			label := "↳ " + f.Name
			if !isKept {
				label += " (not kept)"
			}
			for _, step := range own {
				out.row("", label, stepResult(step), "← "+stepName(step))
				label = ""
			}
		}
	}
}

func stepName(step extract.Step) string {
	name := strings.TrimSuffix(step.Name+": "+step.Rule, ": ")
	if step.Name == "source" {
		name = "source {" + step.Rule + "}"
	}
	if step.Error != "" {
		name += ": " + step.Error
	}
	return name
}

func stepResult(step extract.Step) string {
	switch {
	case step.Value != nil:
		return changes.Value(step.Value)
	case step.Error != "":
		return "(failed)"
	}
	return "(nothing)"
}
