package ui

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
	"trawl/shared"
)

var moneyField = regexp.MustCompile(`(?i)price|cost|amount|msrp|shipping`)

// version is a record with its fields and times decoded.
type version struct {
	shared.Record
	fields map[string]json.RawMessage
	// The version was current between these times. until is when the next began, or when it was last seen.
	from, until stamp.Time
	// kept says since when the page has lacked a field that the record keeps under expect.
	kept map[string]stamp.Time
}

func newVersion(r shared.Record) version {
	v := version{Record: r, fields: changes.Fields(r), from: parseTime(r.LastChanged)}
	v.until = max(v.from, parseTime(r.LastSeen))
	return v
}

// text is empty for a field that has no value.
func (v version) text(field string) string { return valueText(v.fields[field]) }

// valueText spells a value for people. A list of texts loses its brackets and quotes.
func valueText(value json.RawMessage) string {
	var list []string
	if json.Unmarshal(value, &list) == nil {
		return strings.Join(list, ", ")
	}
	return changes.Text(value)
}

// number returns a field's value if it is a number small enough to chart.
func (v version) number(field string) (float64, bool) {
	n, err := strconv.ParseFloat(string(v.fields[field]), 64)
	return n, err == nil && math.Abs(n) < 1e100
}

// currency is that of a field's value, if the field is money and the record names one.
func (v version) currency(field string) string {
	if _, isNumber := v.number(field); !isNumber || !moneyField.MatchString(field) {
		return ""
	}
	return cmp.Or(v.text(field+"_currency"), v.text("currency"))
}

// amount is a field's value with its currency.
func (v version) amount(field string) string { return joined(" ", v.text(field), v.currency(field)) }

// value is a field's value, ready to show.
type value struct {
	Text string
	// Absent is set when the record has no such value. Number is set for one that must stay on one line.
	Absent, Number bool
	// KeptSince is when the page stopped giving the value, or zero if it is observed.
	KeptSince stamp.Time
}

func (v version) value(field string) value {
	_, isNumber := v.number(field)
	return value{Text: v.amount(field), Absent: v.fields[field] == nil, Number: isNumber, KeptSince: v.kept[field]}
}

// label is how a list names a record.
type label struct {
	// Name is the ID if the record has no name, and ID is then empty.
	Name, ID    string
	Shard, Link string
}

func (v version) label(c *crawl.Crawl) label {
	l := label{Name: v.text(records.NameField(c, v.Type)), ID: v.ID, Shard: shardName(v.Geo, v.Pool), Link: recordLink(v.ID, "")}
	if strings.TrimSpace(l.Name) == "" || l.Name == l.ID {
		l.Name, l.ID = l.ID, ""
	}
	return l
}

func shardName(geo, pool string) string {
	if pool == crawl.Default {
		return geo
	}
	return geo + "/" + pool
}

// recordLink returns the address of a record, with a field charted if one is given.
func recordLink(id, field string) string { return linkTo("record", "id", id, "field", field).String() }

// mainFields picks the few fields that a list shows beside a record's name: the price, and then the others in order.
// It leaves out those that the label or an amount shows already.
func mainFields(c *crawl.Crawl, recordType string, limit int) (names []string) {
	shown := map[string]bool{records.NameField(c, recordType): true}
	for _, rule := range c.Rules {
		if rule.Type == recordType && len(rule.ID) == 1 {
			shown[rule.ID[0]] = true
		}
	}
	for _, f := range c.Fields(recordType) {
		if f.Name == "price" {
			names = append(names, f.Name)
			shown["price"], shown["currency"] = true, f.Type == crawl.Decimal || f.Type == crawl.Integer
		}
	}
	for _, f := range c.Fields(recordType) {
		if !shown[f.Name] {
			names = append(names, f.Name)
		}
	}
	return names[:min(len(names), limit)]
}
