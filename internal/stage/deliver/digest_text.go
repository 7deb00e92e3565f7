package deliver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"trawl/internal/crawl"
	"trawl/internal/state/outputs"
	"trawl/shared"
)

const (
	// A line shows at most lineFields fields, and valueLength characters of each value.
	lineFields  = 4
	valueLength = 60
	// A URL that is longer than urlLength is left out, since a part of one leads nowhere.
	urlLength = 300
)

// linkable matches the marks by which Slack finds mentions, channels, emoji, URLs and bare domains in plain text.
var linkable = regexp.MustCompile(`[@#]|[.:][\pL/]`)

// digestText is the text of a Slack message.
func digestText(crawlName string, t outputs.Tally) string {
	var counts []string
	for _, kind := range []string{shared.Changed, shared.Back, shared.Gone, shared.New} {
		if n := t.Counts[kind]; n > 0 {
			counts = append(counts, humanize.Comma(int64(n))+" "+kind)
		}
	}
	lines := slices.Concat(t.Other, t.New)
	lines = lines[:min(len(lines), digestLines)]
	if rest := t.Total() - len(lines); rest > 0 {
		lines = append(lines, "… and "+humanize.Comma(int64(rest))+" more")
	}
	return inert(crawlName) + ": " + strings.Join(counts, ", ") + "\n" + strings.Join(lines, "\n")
}

// digestLine describes one event, as in "• changed A1 Kettle (de): price 10.50 → 9.90 https://shop.example/p/1".
func digestLine(e shared.Event) string {
	r := e.Record
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.Fields, &fields) // trawl wrote the fields, so they are valid.
	id, name := inert(r.ID), cmp.Or(shown(fields["name"]), shown(fields["title"]))
	words := []string{"•", e.Kind}
	if r.ID != r.URL || len(r.URL) > urlLength {
		words = append(words, id)
	}
	if name != "" && name != id {
		words = append(words, name)
	}
	if r.Geo != crawl.Default {
		words = append(words, "("+r.Geo+")")
	}
	line := strings.Join(words, " ")
	if details := lineDetails(e, id, name); details != "" {
		line += ": " + details
	}
	// The page's own address is the only link. It is one that the crawl's scope admits.
	if len(r.URL) <= urlLength {
		line += " " + strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "@", "%40").Replace(r.URL)
	}
	return line
}

// lineDetails lists the fields that changed, with the price first. For a new record it leaves out values that the line has already.
func lineDetails(e shared.Event, already ...string) string {
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(e.Changes)) {
		before, after := shown(e.Changes[field].Old), shown(e.Changes[field].New)
		part := fmt.Sprintf("%s %s → %s", inert(field), cmp.Or(before, "none"), cmp.Or(after, "none"))
		switch {
		case e.Kind == shared.New && slices.Contains(already, after):
			continue
		case e.Kind == shared.New:
			part = inert(field) + " " + after
		case before == after:
			// Two long texts differ beyond what is shown.
			part = inert(field) + " edited"
		}
		if field == "price" {
			parts = slices.Insert(parts, 0, part)
		} else {
			parts = append(parts, part)
		}
	}
	if len(parts) > lineFields {
		parts = append(parts[:lineFields], "…")
	}
	return strings.Join(parts, ", ")
}

// shown spells a field's value. It is empty for an absent one.
func shown(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return inert(text)
}

// inert makes a site's text into one short line in which Slack finds no mention, link or markup.
func inert(text string) string {
	var kept []rune
	for _, r := range text {
		if len(kept) == valueLength {
			kept = append(kept, '…')
			break
		}
		if unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			r = ' '
		}
		kept = append(kept, r)
	}
	// A zero-width space after each mark breaks the pattern and does not show.
	text = linkable.ReplaceAllStringFunc(string(kept), func(mark string) string { return mark[:1] + "\u200b" + mark[1:] })
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}
