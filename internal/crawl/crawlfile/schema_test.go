package crawlfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"trawl/internal/ops/demo"
	"trawl/shared"
)

// validator returns a function that holds YAML against the schema.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(shared.Schema()))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("crawl.schema.json", document))
	schema, err := compiler.Compile("crawl.schema.json")
	must(err)
	return func(text string) error {
		data, err := yaml.YAMLToJSON([]byte(text))
		must(err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		must(err)
		return schema.Validate(value)
	}
}

func TestSchemaAndParserAcceptTheExamples(t *testing.T) {
	validate := validator(t)
	paths, err := filepath.Glob("../../../examples/*.yaml")
	if err != nil || len(paths) < 3 {
		t.Fatalf("found the examples %v, %v", paths, err)
	}
	texts := []string{smallest, string(demo.CrawlFile("http://127.0.0.1:8080"))}
	for _, path := range append(paths, "testdata/full.yaml") {
		texts = append(texts, read(t, path))
	}
	for _, text := range texts {
		if err, warnings := validate(text), mustParse(t, text).Warnings; err != nil || warnings != nil {
			t.Errorf("%v %q\n%s", err, warnings, text)
		}
	}
}

func TestSchemaAndParserRefuseBadFiles(t *testing.T) {
	validate := validator(t)
	texts := []string{"name: a", "seeds: a.example", "name: a b\nseeds: a.example"}
	for _, text := range []string{
		"politness: {}", "politeness: {rate: 0}", "revisit: 24", "archive: maybe", "scope: {max_depth: -1}",
		"headers: {A: {secret: plain}}", "shards: [{region: europe}]", "follow: [{css: a, priority: 1000}]",
		"records: [{fields: {a: b}}]", "records: [{type: p, fields: {a: {type: float}}}]",
		"records: [{preset: product, expect: {name: 95}}]", "pools: {p: {login: {url: a.example, form: {a: b}}}}",
	} {
		texts = append(texts, smallest+text)
	}
	for _, text := range texts {
		if _, err := loader.Parse("c.yaml", []byte(text)); err == nil || validate(text) == nil {
			t.Errorf("parser: %v; schema: %v\n%s", err, validate(text), text)
		}
	}
}

func TestSchemaAndReferenceDescribeTheParsersKeys(t *testing.T) {
	type definition struct {
		Properties  map[string]struct{ Description string }
		Definitions map[string]definition
	}
	var root definition
	if err := json.Unmarshal(shared.Schema(), &root); err != nil {
		t.Fatal(err)
	}
	root.Definitions[topKeys.name] = definition{Properties: root.Properties}
	want, got := map[string][]string{}, map[string][]string{}
	for name, d := range root.Definitions {
		if d.Properties != nil {
			got[name] = slices.Sorted(maps.Keys(d.Properties))
		}
	}
	reference := read(t, "../../../docs/crawl-file.md")
	for _, s := range sections {
		want[s.name] = slices.Sorted(slices.Values(s.keys))
		for _, key := range s.keys {
			if root.Definitions[s.name].Properties[key].Description == "" {
				t.Errorf("the schema does not describe %s of %s", key, s.name)
			}
			if !regexp.MustCompile("[`.]" + key + "[`.]").MatchString(reference) {
				t.Errorf("the reference does not mention %s of %s", key, s.name)
			}
		}
	}
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestTheReferencesSnippetsLoad(t *testing.T) {
	validate := validator(t)
	snippets := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../../docs/crawl-file.md"), -1)
	if len(snippets) == 0 {
		t.Fatal("the reference has no YAML")
	}
	for _, m := range snippets {
		text := m[1]
		for line := range strings.Lines(smallest) {
			if key, _, _ := strings.Cut(line, " "); !strings.Contains("\n"+text, "\n"+key) {
				text += line
			}
		}
		if err, warnings := validate(text), mustParse(t, text).Warnings; err != nil || warnings != nil {
			t.Errorf("%v %q\n%s", err, warnings, text)
		}
	}
}
