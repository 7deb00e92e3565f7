package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// field is one of the fields that are scored.
type field struct {
	name string
	want func(labels) []string
	// plain gives one spelling to the values that count as equal.
	plain func(string) string
}

func fields() []field {
	return []field{
		{"price", func(l labels) []string { return l.Price }, plainAmount},
		{"sku", func(l labels) []string { return l.SKU }, strings.TrimSpace},
		{"gtin", func(l labels) []string { return l.GTIN }, func(gtin string) string { return strings.TrimLeft(gtin, "0") }},
		{"availability", func(l labels) []string { return l.Availability }, plainAvailability},
	}
}

func plainAmount(text string) string {
	amount, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

func plainAvailability(name string) string {
	if slices.Contains([]string{"OutOfStock", "SoldOut", "Discontinued"}, name) {
		return "OutOfStock"
	}
	return "InStock"
}

func (p *page) value(f field) string {
	if p.record == nil || p.partlyLabelled && len(f.want(p.labels)) == 0 {
		return ""
	}
	return strings.Trim(string(p.record.Fields[f.name]), `"`)
}

func (p *page) isRight(f field) bool {
	got := p.value(f)
	return got != "" && slices.ContainsFunc(f.want(p.labels), func(want string) bool { return f.plain(want) == f.plain(got) })
}

func (p *page) isProduct() bool { return p.labels.Kind == "" || p.labels.Kind == "product" }

func count(pages []*page, holds func(*page) bool) int {
	n := 0
	for _, p := range pages {
		if holds(p) {
			n++
		}
	}
	return n
}

func (f field) labelled(pages []*page) int {
	return count(pages, func(p *page) bool { return len(f.want(p.labels)) > 0 })
}

// printScores prints how many pages gave a record, and the F1 of each field that has labels.
func printScores(out io.Writer, part string, pages []*page) {
	products := count(pages, (*page).isProduct)
	fmt.Fprintf(out, "  %s: a record for %d of %d product pages and %d of %d others\n", part,
		count(pages, func(p *page) bool { return p.record != nil && p.isProduct() }), products,
		count(pages, func(p *page) bool { return p.record != nil && !p.isProduct() }), len(pages)-products)
	for _, f := range fields() {
		labelled := f.labelled(pages)
		if labelled == 0 {
			continue
		}
		given := count(pages, func(p *page) bool { return p.value(f) != "" })
		right := count(pages, func(p *page) bool { return p.isRight(f) })
		fmt.Fprintf(out, "    %-12s F1 %.3f: %d right of %d, %d wrong\n", f.name, 2*float64(right)/float64(given+labelled), right, labelled, given-right)
	}
}

func printMisses(out io.Writer, pages []*page) {
	for _, p := range pages {
		if p.isProduct() != (p.record != nil) {
			fmt.Fprintf(out, "  %s %s: is a product: %t; gave a record: %t\n", p.name, p.labels.URL, p.isProduct(), p.record != nil)
			continue
		}
		for _, f := range fields() {
			want, got := f.want(p.labels), p.value(f)
			if p.record != nil && f.labelled(pages) > 0 && !p.isRight(f) && (got != "" || len(want) > 0) {
				fmt.Fprintf(out, "  %s %s: %s is %q (%s), want %q\n", p.name, p.labels.URL, f.name, got, p.record.Origins[f.name], want)
			}
		}
	}
}
