package scaffold

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/lenient"
	"trawl/internal/web/weburl"
)

// api is what has been learned of an address that answers with JSON.
type api struct {
	visitor *visitor
	// list is where the items are. If the answer is one thing, list is zero and items holds the answer.
	list   place
	items  []any
	fields []field
	// id names the first of fields, or is empty if no field tells the items apart.
	id     string
	probes int
}

// decode returns a page's JSON, if that is an object or a list.
func (p page) decode(ctx context.Context) (root any, ok bool) {
	extractor, err := extract.New(&crawl.Crawl{})
	if err != nil {
		return nil, false
	}
	text, _ := extractor.JSON(ctx, extract.Response{URL: p.url, Header: p.Header, Body: p.Body}) // Damaged JSON gives nothing.
	root, _ = lenient.Strict(string(text))
	switch root.(type) {
	case map[string]any, []any:
		return root, true
	}
	return nil, false
}

// getJSON requests an address of the site, and reports whether it answered with JSON.
func (v *visitor) getJSON(ctx context.Context, u weburl.URL) (root any, ok bool) {
	p, err := v.get(ctx, u, func(hop weburl.URL) bool { return sameSite(hop, u) })
	if err != nil || p.Status/100 != 2 {
		return nil, false
	}
	return p.decode(ctx)
}

// draftAPI writes the crawl file for a first page that is JSON.
func draftAPI(ctx context.Context, v *visitor, first page, root any) (Result, error) {
	for _, platform := range platforms() {
		if platform.serves(first.url, root) {
			return platform.draft(first.url), nil
		}
	}
	a := &api{visitor: v}
	a.list, a.items = findItems(root)
	isList := a.items != nil
	if !isList {
		a.items = []any{root}
	}
	a.fields, a.id = findFields(a.items)
	if len(a.fields) == 0 {
		return Result{}, fmt.Errorf("%s answers with JSON, but trawl finds no items in it; give an address that lists some objects", first.url)
	}
	way := paging{seed: first.url}
	if isList {
		way = a.findPaging(ctx, first, root)
	}
	return Result{Name: nameOf(first.url), YAML: a.crawlFile(way), Notes: a.notes(way)}, nil
}

func (p paging) found() bool { return p.rule.Header+p.rule.JSON+p.rule.Param != "" }

var typeName = regexp.MustCompile(`^[a-z][a-z0-9_-]{1,40}$`)

// recordType names the items after the last segment of their address that is a word: /api/issues gives issue.
func recordType(u weburl.URL) string {
	name := "item"
	for segment := range strings.SplitSeq(strings.TrimSuffix(u.Path(), ".json"), "/") {
		if typeName.MatchString(segment) && segment != "api" && !strings.ContainsAny(segment[1:2], "0123456789") {
			name = segment
		}
	}
	if stem, ok := strings.CutSuffix(name, "ies"); ok {
		return stem + "y"
	}
	if strings.HasSuffix(name, "ss") || strings.HasSuffix(name, "us") {
		return name
	}
	return strings.TrimSuffix(name, "s")
}

func (a *api) crawlFile(way paging) []byte {
	var b strings.Builder
	writeHead(&b, way.seed)
	if way.found() {
		fmt.Fprintf(&b, "follow:\n  - %s\n", way)
	}
	fmt.Fprintf(&b, "\nrecords:\n  - type: %s\n", quoteWord(recordType(way.seed)))
	if a.list.path != "" {
		fmt.Fprintf(&b, "    each: {json: %s}\n", quote(a.list.path+"[*]"))
	}
	if a.id != "" {
		fmt.Fprintf(&b, "    id: %s\n", quoteWord(a.id))
	}
	b.WriteString("    fields:  # remove those that change at every visit, or each visit makes a new version\n")
	for _, f := range a.fields {
		fmt.Fprintf(&b, "      %s: {json: %s}\n", quoteWord(f.name), quoteWord(f.path))
	}
	writeTail(&b, way.seed)
	return []byte(b.String())
}

func (a *api) notes(way paging) []string {
	if a.list.path == "" {
		return []string{"The answer is one object, so the crawl makes one record of it. For a listing, give an address that lists items."}
	}
	notes := []string{fmt.Sprintf("The answer lists %d items at %s.", len(a.items), quote(a.list.path+"[*]"))}
	if a.id == "" {
		notes = append(notes, "No field tells them apart. Add `id` to the rule, or a record is known only by its page and position.")
	}
	if way.found() {
		return append(notes, fmt.Sprintf("The crawl pages through them with %s.", way))
	}
	return append(notes, "Found no way to a next page, so the crawl reads only this one. If there are more, add a `follow` rule for the API's paging.")
}

// wordPattern matches the names and paths that need no quotes, also inside braces.
var wordPattern = regexp.MustCompile(`^(\$\.)?[A-Za-z_][\w.]*$`)

// quoteWord is quote for a name or a JSONPath.
func quoteWord(text string) string {
	if wordPattern.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return quote(text)
}
