package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// This file says, for `trawl try`, how a field came to its value and why an item or a page gave no record.

const (
	// maxDropped is how many of a rule's dropped items are explained.
	maxDropped = 100
	// maxStepBytes is how much of a text a step shows.
	maxStepBytes = 500
	// maxListsNamed is how many of a JSON page's lists are suggested for each.
	maxListsNamed = 5
)

// steps describes one source's reading of a field. Selected holds the values that went into its map and type.
func (d *document) steps(f *field, s *source, item value, selected []value, got *reading) []Step {
	plain := *s
	plain.Regex, plain.regex = nil, nil
	first := Step{Name: "source", Rule: plain.String(), Value: d.shown(f, selected)}
	if s.Expr != "" {
		first.Name, first.Rule = "expr", s.Expr
	}
	steps := []Step{first}
	if s.regex != nil {
		var whole []value
		for v := range d.values(&plain, item, query{all: f.Many}) {
			whole = append(whole, v)
			if !f.Many {
				break
			}
		}
		steps[0].Value = d.shown(f, whole)
		steps = append(steps, Step{Name: "regex", Rule: pattern(s.Regex), Value: first.Value})
	}
	if len(selected) == 0 {
		return steps
	}
	if mapping := cmp.Or(s.Map, f.Map); mapping != nil {
		replaced := make([]value, len(selected))
		for i, v := range selected {
			replaced[i] = d.mapped(mapping, v)
		}
		steps = append(steps, Step{Name: "map", Value: d.shown(f, replaced)})
	}
	if f.Type != "" {
		steps = append(steps, stepOf("type", string(f.Type), got))
	}
	return steps
}

func stepOf(name, rule string, got *reading) Step {
	step := Step{Name: name, Rule: rule, Value: got.value}
	if len(got.value) > maxStepBytes {
		step.Value = encode(clipped(unquoted(got.value)))
	}
	if got.refusal != nil {
		step.Error = got.refusal.String()
	}
	return step
}

// shown returns values as JSON: a list for a field that has many, and otherwise the last, at which the reading stopped.
func (d *document) shown(f *field, values []value) json.RawMessage {
	if len(values) == 0 {
		return nil
	}
	if !f.Many {
		values = values[len(values)-1:]
	}
	list := make([]any, len(values))
	for i, v := range values {
		text := d.textOf(v)
		list[i] = clipped(text)
		if v.kind == jsonValue && len(text) <= maxStepBytes {
			list[i] = v.json
		}
	}
	if f.Many {
		return encode(list)
	}
	if list[0] == nil {
		return nil
	}
	return encode(list[0])
}

func clipped(text string) string {
	if len(text) <= maxStepBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxStepBytes], "") + "…"
}

func (d *document) explainDrop(outcome *RuleResult, it item, record *Record, reason string) {
	if d.Explain && len(outcome.Dropped) < maxDropped {
		outcome.Dropped = append(outcome.Dropped, Dropped{Position: max(it.position, 1), ID: record.ID, Reason: reason, Steps: record.Steps})
	}
}

// whyNoItems says why a rule's each or preset found nothing on the page.
func (d *document) whyNoItems(r *rule) string {
	if r.each == nil {
		return fmt.Sprintf("the preset finds no %s on the page, which is %s", r.Preset, d.format)
	}
	nothing := fmt.Sprintf("each {%s} selects nothing", r.each)
	selectsElements := r.each.css != nil || r.each.xpath != nil
	isMarkup := d.format == formatHTML || d.format == formatXHTML || d.format == formatXML
	switch {
	case r.each.CSV && d.format == formatCSV:
		return nothing + ": " + d.csvTable().whyEmpty()
	case d.format == formatJSON && r.each.json != nil && selectsElements:
		return nothing + " in the HTML at that path"
	case d.format == formatJSON && r.each.json != nil:
		if lists := appendLists(nil, "$", d.bodyJSON().json); len(lists) > 0 {
			return nothing + "; the page has lists at " + strings.Join(lists, ", ")
		}
		return nothing + "; the page's JSON has no list with anything in it"
	case isMarkup && selectsElements:
		return nothing + "; if a script adds the items, read the JSON that it loads, or set render"
	case isMarkup && r.each.jsonld != nil:
		return nothing + " in the page's JSON-LD"
	}
	return fmt.Sprintf("%s, because the page is %s", nothing, d.format)
}

var plainMember = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// appendLists appends the paths to the elements of the first few lists in decoded JSON.
func appendLists(paths []string, path string, v any) []string {
	if isList(v) && holdsList(v) && len(paths) < maxListsNamed {
		return append(paths, path+"[*]")
	}
	object, _ := v.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		step := "." + name
		if !plainMember.MatchString(name) {
			step = fmt.Sprintf("[%q]", name)
		}
		paths = appendLists(paths, path+step, object[name])
	}
	return paths
}

func (f format) String() string {
	switch f {
	case formatHTML, formatXHTML:
		return "HTML"
	case formatXML:
		return "XML"
	case formatJSON:
		return "JSON"
	case formatCSV:
		return "CSV"
	case formatText:
		return "plain text"
	default:
		return "empty or binary"
	}
}
