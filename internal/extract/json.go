package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/lenient"
	"trawl/internal/extract/regex"
	"trawl/internal/extract/tree"
)

// maxEmbedded is how many places in one script are tried as the start of a value.
const maxEmbedded = 50

var (
	// Some APIs put a guard against script inclusion before their JSON.
	jsonGuard = regexp.MustCompile(`^\s*(?:\)\]\}',?|while\(1\);|for ?\(;;\);)`)
	// JSONP wraps the value in a call, perhaps after a comment or a test that the function exists.
	jsonpCall = regexp.MustCompile(`^\s*(?:/\*\*/\s*)?(?:typeof [\w$.]+ ===? ['"]function['"] && |[\w$.]+ ?&& ?)?[A-Za-z_$][\w$.]*(?:\[[^\]]*\])?\s*\(`)
	// These are the types and the names of files that have one JSON value on each line.
	jsonLinesType = regexp.MustCompile(`(?i)(?:nd-?json|json-?l(?:ines)?)(?:$|[; ])`)
	jsonLinesName = regexp.MustCompile(`(?i)\.(?:ndjson|jsonl)(?:\.gz)?$`)
	// A script holds its data in an assignment or a call, perhaps as a string for JSON.parse.
	embeddedStart = regexp.MustCompile(`(?:^|[=(,]|<!--|CDATA\[)\s*([{\[])|JSON\.parse\(\s*(["'])`)
)

// jsonRoots returns the JSON in a value, for a source's path to be tried on. It also returns the regex that is
// still to be applied to the results, which is nil if the source's regex was used to cut the JSON out of a script.
func (d *document) jsonRoots(s *source, v value) (roots []any, re *regex.Regex) {
	switch {
	case v.kind == jsonValue:
		return []any{v.json}, s.regex
	case v.kind == pageValue && d.format == formatJSON && (s.regex == nil || !d.isJSONP()):
		root := d.bodyJSON().json
		if _, isObject := root.(map[string]any); isObject && s.json.startsWithMembers() && d.isJSONLines() {
			// A feed that has shrunk to one line is still a list.
			root = []any{root}
		}
		return []any{root}, s.regex
	case v.kind != pageValue || d.format == formatText || s.regex != nil:
		text := d.sourceText(v)
		if cut, ok := d.cutJSON(s.regex, text); ok {
			return d.embeddedJSON(cut), nil
		}
		return d.embeddedJSON(text), s.regex
	}
	return nil, s.regex
}

// selectJSON yields what a path finds in the first root that has anything. It returns false when yield does.
func (d *document) selectJSON(path *jsonPath, roots []any, spread bool, yield func(value) bool) bool {
	found, more := false, true
	for _, root := range roots {
		path.find(d.ctx, root, spread, func(selected, holder any) bool {
			found, more = true, yield(value{kind: jsonValue, json: selected, holder: holder})
			return more
		})
		if found {
			break
		}
	}
	return more
}

// sourceText returns the text of a value as the page wrote it, with its spaces.
func (d *document) sourceText(v value) string {
	switch {
	case v.kind == pageValue:
		return d.text
	case v.kind == textValue:
		return v.text
	case v.node.DataAtom == atom.Meta || v.node.DataAtom == atom.Input:
		return textOf(v.node, false)
	}
	return tree.Text(v.node)
}

// cutJSON returns what a regex captures, and whether that starts like JSON.
func (d *document) cutJSON(re *regex.Regex, text string) (string, bool) {
	if re == nil {
		return "", false
	}
	span := re.First(d.ctx, text)
	if span == nil {
		return "", false
	}
	from, to := captured(span)
	cut := strings.TrimSpace(text[from:to])
	return cut, strings.HasPrefix(cut, "{") || strings.HasPrefix(cut, "[")
}

// unwrappedJSON returns where a body's JSON is, without a guard before it or a call around it.
func unwrappedJSON(body []byte) (from, to int) {
	from = len(jsonGuard.Find(body[:min(len(body), 32)]))
	call := jsonpCall.Find(body[from:min(len(body), sniffBytes)])
	if call == nil {
		return from, len(body)
	}
	from += len(call)
	return from, from + len(bytes.TrimSuffix(bytes.TrimRight(body[from:], "; \t\r\n"), []byte(")")))
}

func (d *document) isJSONP() bool { return jsonpCall.Match(d.bytes[:min(len(d.bytes), sniffBytes)]) }

// isJSONLines reports whether the page's type or name says that it has a value on each line.
func (p *Response) isJSONLines() bool {
	return jsonLinesType.MatchString(p.Header.Get("Content-Type")) || jsonLinesName.MatchString(p.URL.Path())
}

// bodyJSON decodes a JSON page. Values in a row, as in JSON Lines, are a list.
func (d *document) bodyJSON() value {
	if d.body != nil {
		return *d.body
	}
	d.body = &value{kind: jsonValue}
	from, to := unwrappedJSON(d.bytes)
	text := d.text[from:to]
	if d.Overflow != nil && d.isLongJSON(text) {
		d.body.json = d.outlineBody(d.bytes[from:to])
		return *d.body
	}
	if !d.affordJSON(text) {
		return *d.body
	}
	var values []any
	for decoder := lenient.NewDecoder(text); len(values) < maxJSONValues; {
		var v any
		if err := decoder.Decode(&v); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			d.fail(fmt.Errorf("the body is not valid JSON: %w", err))
			return *d.body
		}
		values = append(values, v)
	}
	d.body.json = values
	if len(values) == 1 {
		d.body.json = values[0]
	}
	return *d.body
}

// embeddedJSON returns the objects and arrays in a text that is JSON, or a script that holds some.
func (d *document) embeddedJSON(text string) []any {
	values, ok := d.embedded[text]
	if ok || !d.affordJSON(text) {
		return values
	}
	values = d.literalsIn(text)
	// Paths into the state as it is written come first.
	if expanded := lenient.ExpandNuxt(text); expanded != text && d.affordJSON(expanded) {
		values = append(values, d.literalsIn(expanded)...)
	}
	if d.embedded == nil {
		d.embedded = map[string][]any{}
	}
	d.embedded[text] = values
	return values
}

// literalsIn returns a script's literals. Those that are all data come before those with code in them.
func (d *document) literalsIn(rest string) (values []any) {
	var withCode []any
	for range maxEmbedded {
		span := embeddedStart.FindStringSubmatchIndex(rest)
		if span == nil || d.stopped() {
			break
		}
		from, to := captured(span)
		v, length := d.literal(rest[from:])
		switch {
		case v != nil && length == 0:
			withCode = append(withCode, v)
		case v != nil:
			values, to = append(values, v), from+length
		}
		rest = rest[to:]
	}
	return append(values, withCode...)
}

// literal reads the value at the start of text, or returns nil. A string is JSON.parse's argument, and stands for the JSON in it.
func (d *document) literal(text string) (v any, length int) {
	v, length = lenient.Literal(text)
	inner, isString := v.(string)
	if isString && (!d.affordJSON(inner) || lenient.NewDecoder(inner).Decode(&v) != nil) {
		return nil, 0
	}
	return v, length
}

// linkedData returns the values at a JSON-LD path. An element that holds JSON-LD of its own is read alone.
func (d *document) linkedData(path jsonld.Path, item value, all bool) iter.Seq[value] {
	graph := item.graph
	if graph == nil && item.kind == elementValue {
		graph = d.graphIn(item.node)
	}
	if graph == nil {
		graph = d.graphIn(d.root())
	}
	if graph == nil {
		return func(func(value) bool) {}
	}
	find := graph.Main
	if all {
		find = graph.All
	}
	return func(yield func(value) bool) {
		for _, it := range find(path, item.ld) {
			if !yield(value{kind: jsonValue, json: it.Value, ld: it, graph: graph, machine: true}) {
				return
			}
		}
	}
}

// graphIn returns the JSON-LD at or below a node, or nil. It leaves out a block that is beyond repair.
func (d *document) graphIn(within *html.Node) *jsonld.Graph {
	graph, ok := d.graphs[within]
	if ok {
		return graph
	}
	var blocks []any
	for _, script := range d.linkedScripts(within) {
		if block, err := jsonld.Parse([]byte(script)); err == nil {
			blocks = append(blocks, block)
		}
	}
	if blocks != nil {
		graph = jsonld.NewGraph(blocks)
	}
	if d.graphs == nil {
		d.graphs = map[*html.Node]*jsonld.Graph{}
	}
	d.graphs[within] = graph
	return graph
}

// linkedScripts returns the text of each JSON-LD block, as far as the limits allow.
func (d *document) linkedScripts(within *html.Node) (scripts []string) {
	if d.format == formatJSON && d.affordJSON(d.text) {
		return []string{d.text}
	}
	for n := within; n != nil; n = tree.Next(n, within, true) {
		if n.DataAtom == atom.Script && strings.Contains(strings.ToLower(attributeOr(n, "type")), "ld+json") {
			if text := tree.Text(n); d.affordJSON(text) {
				scripts = append(scripts, text)
			}
		}
	}
	return scripts
}

// encode returns compact JSON with sorted keys, and with <, > and & as they are.
func encode(v any) json.RawMessage {
	if text, ok := v.(string); ok && !strings.ContainsFunc(text, mayNeedEscape) {
		return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"')
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(v) != nil {
		return json.RawMessage("null") // Only decoded JSON and strings come here.
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func mayNeedEscape(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }

// unquoted returns a JSON string's text, and any other value as it is written.
func unquoted(raw json.RawMessage) string {
	var text string
	if len(raw) == 0 || raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
