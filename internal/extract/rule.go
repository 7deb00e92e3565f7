package extract

import (
	"fmt"
	"iter"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
)

// maxDetails is how many problems a RuleResult spells out.
const maxDetails = 5

type rule struct {
	crawl.Rule
	index      int
	label      string
	each, gone *source
	// fields holds the rule's Fields and then its Unkept. places gives a name's position there.
	fields []field
	places map[string]int
	// order lists the positions so that each field follows those that its expressions need. idOrder lists only what the ID needs.
	order, idOrder []int
	where          *expression.Program
}

// ruleLabel names a rule in messages.
func ruleLabel(index int, r crawl.Rule) string {
	return fmt.Sprintf("records rule %d (%s)", index+1, r.Type)
}

func compileRule(index int, from crawl.Rule) (*rule, error) {
	r := &rule{Rule: from, index: index, label: ruleLabel(index, from)}
	var err error
	r.each, err = compileOptional(from.Each)
	if err != nil {
		return nil, fmt.Errorf("each: %w", err)
	}
	r.gone, err = compileOptional(from.GoneWhen)
	if err != nil {
		return nil, fmt.Errorf("gone_when: %w", err)
	}
	r.fields, err = compileFields(from.AllFields())
	if err != nil {
		return nil, err
	}
	return r, r.compileExpressions()
}

// pageRule is the rule of a crawl that has none: one record for each page, with its title.
func pageRule() *rule {
	title := field{Field: crawl.Field{Name: "title", Type: crawl.Text}, sources: []*source{{title: true}}}
	return &rule{
		Rule:  crawl.Rule{Type: crawl.PageType, Fields: []crawl.Field{title.Field}},
		label: "the default rule", fields: []field{title}, order: []int{0},
	}
}

// item is a candidate for a record.
type item struct {
	value
	// position counts from one under each, and is zero for the page.
	position int
	// preset is what the rule's preset found, or nil.
	preset *presetItem
	gone   bool
}

// apply adds a rule's records on the page to the result. It holds one item at a time, since a feed has very many.
func (d *document) apply(r *rule, result *Result) {
	outcome := RuleResult{Rule: r.index, Gone: d.isGone(r)}
	readings, before := make([]reading, len(r.fields)), len(result.Records)
	var seen repeats
	for it := range d.items(r) {
		outcome.Items++
		if !d.countItem() {
			break
		}
		it.gone = outcome.Gone || d.isMarkedGone(r, it)
		record, verdict := d.record(r, it, readings, &outcome)
		switch {
		case verdict == filtered && len(result.Filtered) < heldRecords && d.filteredBytes < heldBytes:
			d.filteredBytes += record.size()
			result.Filtered = append(result.Filtered, record)
		case verdict == kept && seen.isFirst(r, &record, &outcome):
			d.fail(d.hold(record, result))
		}
	}
	if outcome.Disputed != nil {
		own := slices.DeleteFunc(result.Records[before:], func(record Record) bool { return outcome.Disputed[record.ID] })
		result.Records = result.Records[:before+len(own)]
	}
	d.noteCSVProblems(r, &outcome)
	if d.Explain && outcome.Items == 0 {
		outcome.NoItems = d.whyNoItems(r)
	}
	result.Rules = append(result.Rules, outcome)
}

func (d *document) items(r *rule) iter.Seq[item] {
	if r.Preset == crawl.PresetProduct {
		return slices.Values(d.products())
	}
	if r.Preset == crawl.PresetFile {
		return slices.Values(d.files())
	}
	if r.each == nil {
		return slices.Values([]item{{}})
	}
	return func(yield func(item) bool) {
		position := 0
		for v := range d.values(r.each, value{}, query{all: true}) {
			if v.kind == jsonValue && v.json == nil {
				continue
			}
			position++
			if !yield(item{value: v, position: position}) {
				return
			}
		}
	}
}

// countItem counts one more item, and reports whether the page is still within its limits.
func (d *document) countItem() bool {
	limit := maxRecords
	if d.isFeed() {
		limit = maxFeedItems
	}
	d.records++
	if d.records > limit {
		d.exceed("record limit", "the page has more than %d items; narrow each", limit)
	}
	return !d.stopped()
}

// hold puts a record in the result or, once a feed has filled that, hands it on. The
// result has the first record of every rule, so that it shows which rules fit the page.
func (d *document) hold(record Record, result *Result) error {
	isFull := len(result.Records) >= heldRecords || d.resultBytes > heldBytes
	if d.Explain {
		// `trawl try` shows as many records of a feed as of any page.
		isFull = len(result.Records) >= maxRecords || d.resultBytes > maxResultBytes/2
	}
	if !d.isFeed() || !isFull || len(result.Records) == 0 || result.Records[len(result.Records)-1].Rule != record.Rule {
		d.spend(record.size())
		result.Records = append(result.Records, record)
		return nil
	}
	result.Overflowed++
	return d.Overflow(record)
}

// isGone reports whether gone_when holds for the page as a whole. A mark inside one item of a listing speaks for that item alone.
func (d *document) isGone(r *rule) bool {
	if r.gone == nil || !d.holds(r.gone, value{}) {
		return false
	}
	if r.each == nil {
		return true
	}
	for it := range d.items(r) {
		if d.isMarkedGone(r, it) {
			return false
		}
	}
	return true
}

func (d *document) isMarkedGone(r *rule, it item) bool {
	return r.gone != nil && it.kind != pageValue && r.gone.FromURL == nil && d.holds(r.gone, it.value)
}

// problem counts a reason, and keeps the details of the first few.
func (outcome *RuleResult) problem(reason, format string, args ...any) {
	count(&outcome.Problems, reason)
	if len(outcome.Details) < maxDetails {
		if detail := fmt.Sprintf(format, args...); !slices.Contains(outcome.Details, detail) {
			outcome.Details = append(outcome.Details, detail)
		}
	}
}

func count(counts *map[string]int, key string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[key]++
}
