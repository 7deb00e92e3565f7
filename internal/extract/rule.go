package extract

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"trawl/internal/crawl"
)

// maxDetails is how many problems a RuleResult spells out.
const maxDetails = 5

type rule struct {
	crawl.Rule
	index      int
	label      string
	each, gone *source
	fields     []field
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
	r.fields, err = compileFields(from.Fields)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// pageRule is the rule of a crawl that has none: one record for each page, with its title.
func pageRule() *rule {
	title := field{Field: crawl.Field{Name: "title", Type: crawl.Text}, sources: []*source{{title: true}}}
	return &rule{Rule: crawl.Rule{Type: crawl.PageType}, label: "the default rule", fields: []field{title}}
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

// apply returns a rule's records on the page.
func (d *document) apply(r *rule) ([]Record, RuleResult) {
	outcome := RuleResult{Rule: r.index}
	items := d.items(r)
	outcome.Items, outcome.Gone = len(items), d.markGone(r, items)
	var records []Record
	for _, it := range items {
		if d.stopped() {
			break
		}
		if record, ok := d.record(r, it, &outcome); ok {
			records = append(records, record)
		}
	}
	return outcome.withoutRepeats(records), outcome
}

func (d *document) items(r *rule) []item {
	if r.Preset == crawl.PresetProduct {
		return d.counted(d.products())
	}
	if r.Preset == crawl.PresetFile {
		return d.counted(d.files())
	}
	if r.each == nil {
		return d.counted([]item{{}})
	}
	var items []item
	for v := range d.values(r.each, value{}, query{all: true}) {
		if v.kind == jsonValue && v.json == nil {
			continue
		}
		items = append(items, item{value: v, position: len(items) + 1})
		if len(items) > maxRecords {
			break
		}
	}
	return d.counted(items)
}

// counted returns the items, or none once the page has too many.
func (d *document) counted(items []item) []item {
	d.records += len(items)
	if d.records > maxRecords {
		d.exceed("record limit", "the page has more than %d items; narrow each", maxRecords)
		return nil
	}
	return items
}

// markGone tries gone_when on each item, then on the page, and reports whether the page is gone.
// A mark inside one item of a listing speaks for that item alone.
func (d *document) markGone(r *rule, items []item) bool {
	if r.gone == nil {
		return false
	}
	marked := false
	for i := range items {
		if items[i].kind != pageValue && r.gone.FromURL == nil && d.holds(r.gone, items[i].value) {
			items[i].gone, marked = true, true
		}
	}
	if marked || !d.holds(r.gone, value{}) {
		return false
	}
	for i := range items {
		items[i].gone = true
	}
	return true
}

func (d *document) record(r *rule, it item, outcome *RuleResult) (Record, bool) {
	record := Record{Rule: r.index, Type: r.Type, Gone: it.gone, Fields: make(map[string]json.RawMessage, len(r.fields))}
	if d.Explain {
		record.Origins = map[string]string{}
	}
	lacking := d.fill(&record, r, it, outcome)
	record.ID = d.identify(r, it, record.Fields)
	switch {
	case record.ID == "":
		outcome.Unidentified++
		outcome.problem("missing id", "item %d has no id", max(it.position, 1))
		return record, false
	case lacking != "":
		outcome.problem("missing "+lacking, "%.80q lacks the required field %s", record.ID, lacking)
		return record, false
	}
	return record, true
}

// fill reads the fields, and returns the first required one that has no value. An item that is gone requires none.
func (d *document) fill(record *Record, r *rule, it item, outcome *RuleResult) (lacking string) {
	size := 0
	for i := range r.fields {
		f := &r.fields[i]
		got := d.read(f, it.value)
		origin := ""
		if got.value == nil && it.preset != nil {
			var found reading
			found, origin = d.presetReading(it.preset, f)
			got.value, got.refusal = found.value, cmp.Or(got.refusal, found.refusal)
		} else if got.value != nil && d.Explain {
			origin = got.source.String()
		}
		if got.refusal != nil && !it.gone {
			outcome.problem(f.Name+": "+got.refusal.err.Error(), "%s: %v", f.Name, got.refusal)
		}
		switch {
		case got.value != nil:
			record.Fields[f.Name], size = got.value, size+len(f.Name)+len(got.value)
			if d.Explain {
				record.Origins[f.Name] = origin
			}
		case !it.gone:
			count(&outcome.Missing, f.Name)
			if f.Required && lacking == "" {
				lacking = f.Name
			}
		}
	}
	d.spend(size)
	if size > maxRecordBytes {
		d.exceedRecord()
	}
	return lacking
}

// withoutRepeats keeps the first of equal records with one ID, and none of those that disagree.
func (outcome *RuleResult) withoutRepeats(records []Record) []Record {
	if len(records) < 2 {
		return records
	}
	first, disputed := make(map[string]Record, len(records)), map[string]bool{}
	for _, record := range records {
		if earlier, ok := first[record.ID]; !ok {
			first[record.ID] = record
		} else if !agree(earlier, record) {
			disputed[record.ID] = true
		}
	}
	return slices.DeleteFunc(records, func(record Record) bool {
		if disputed[record.ID] {
			outcome.problem("conflicting id", "several items have the id %.80q and disagree", record.ID)
			return true
		}
		_, isFirst := first[record.ID]
		delete(first, record.ID)
		return !isFirst
	})
}

func agree(a, b Record) bool {
	return a.Gone == b.Gone && maps.EqualFunc(a.Fields, b.Fields, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) })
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
