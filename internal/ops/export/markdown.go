package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/shared"
)

// proseBytes is the length from which a plain text belongs in the body, and not in the front matter.
const proseBytes = 1000

// markdownOf returns a record as YAML front matter and a body. The front matter has the columns of a CSV.
func markdownOf(c *crawl.Crawl, r shared.Record) ([]byte, error) {
	values, err := recordRow(r)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString("---\n")
	for i, col := range recordColumns() {
		value := values.own[i]
		if col.kind != integerKind {
			value = yamlValue(value)
		}
		fmt.Fprintf(out, "%s: %s\n", col.name, value)
	}
	fields := withUndeclared(c.Fields(r.Type), values.fields)
	var names, sections []string
	for i, col := range fieldColumns(fields) {
		raw, has := values.fields[col.field]
		if !has {
			continue
		}
		var value any
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		isFileText := col.field == crawl.FileText && values.fields[crawl.FileSHA256] != nil
		if section := bodySection(value, fields[i].Type, isFileText); section != "" {
			names, sections = append(names, col.name), append(sections, section)
		} else {
			fmt.Fprintf(out, "%s: %s\n", yamlKey(col.name), yamlValue(value))
		}
	}
	out.WriteString("---\n")
	for i, section := range sections {
		if len(sections) > 1 {
			fmt.Fprintf(out, "\n<!-- %s -->\n", strings.ReplaceAll(names[i], ">", ""))
		}
		fmt.Fprintf(out, "\n%s\n", section)
	}
	return out.Bytes(), nil
}

// withUndeclared adds the fields that a record still has from earlier rules.
func withUndeclared(declared []crawl.Field, values map[string]json.RawMessage) []crawl.Field {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(declared, func(f crawl.Field) bool { return f.Name == name }) {
			declared = append(declared, crawl.Field{Name: name})
		}
	}
	return declared
}

// bodySection returns a value as Markdown, or nothing if it belongs in the front matter.
func bodySection(value any, t crawl.Type, isFileText bool) string {
	text, isText := value.(string)
	list, isList := value.([]any)
	switch {
	case t == crawl.Markdown && isList:
		var parts []string
		for _, item := range list {
			parts = append(parts, fmt.Sprint(item))
		}
		return strings.Join(parts, "\n\n")
	case t == crawl.Markdown:
		return text
	case isText && (isFileText || len(text) >= proseBytes):
		return fenced(text)
	}
	return ""
}

var backticks = regexp.MustCompile("`{3,}")

// fenced keeps plain text from being read as Markdown or HTML, and changes none of it.
func fenced(text string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + text + "\n" + fence
}

var (
	// notInYAML matches what JSON allows in a string, and YAML refuses or takes for the end of a line.
	notInYAML = regexp.MustCompile(`[\x{7F}-\x{9F}\x{FEFF}\x{FFFE}\x{FFFF}]`)
	plainKey  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	yamlWord  = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// yamlValue writes JSON on one line, which is YAML too. A text is always quoted, so that "no" or "12:30" stays one.
func yamlValue(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Only text and decoded JSON come here.
	return notInYAML.ReplaceAllStringFunc(strings.TrimSuffix(out.String(), "\n"), func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	})
}

func yamlKey(name string) string {
	if plainKey.MatchString(name) && !yamlWord.MatchString(name) {
		return name
	}
	return yamlValue(name)
}
