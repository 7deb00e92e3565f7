package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// manual returns a page of about 700 KB, and its Markdown.
func manual(fee int) (html, markdown string) {
	var paragraphs []string
	for i := range 9000 {
		paragraphs = append(paragraphs, fmt.Sprintf(`Section %d says "größer", and then goes on for a good while, as manuals do.`, i))
	}
	paragraphs[4000] = fmt.Sprint("The fee is ", fee, ".")
	return "<h1>Manual</h1><main><p>" + strings.Join(paragraphs, "<p>"), strings.Join(paragraphs, "\n\n")
}

// readOne returns the text of the only file that a pattern matches.
func (p *project) readOne(pattern string) string {
	p.t.Helper()
	files, _ := filepath.Glob(p.path(pattern))
	if len(files) != 1 {
		p.t.Fatalf("%s matches %v", pattern, files)
	}
	text, _ := os.ReadFile(files[0])
	return string(text)
}

func TestATextTooLongForItsRecordIsReadWholeEverywhere(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]func(*project) *project{"local": func(p *project) *project { return p }, "aws": (*project).onAWS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			html, first := manual(120)
			s.page("/manual", html)
			p := place(newProject(t, `seeds: [%s/manual]
				records: [{type: doc, fields: {title: h1, text: {css: main, type: markdown}}}]
				outputs: [{name: lake, files: lake, format: jsonl, when: 'event == "changed" && new.text contains "fee is 150"'}]`, s.URL))
			p.run()
			equal(t, "text that try shows", jsonLines[struct{ Records []record }](p.trawl("try", crawlFile, s.URL+"/manual", "--json").exits(0))[0].Records[0].Fields["text"] == first, true)
			p.again().exits(0)
			html, second := manual(150)
			s.page("/manual", html)
			p.again().exits(0)

			wantBoth := func(what string, older, newer any) {
				t.Helper()
				if older != first || newer != second {
					t.Errorf("%s has %.100v and %.100v", what, older, newer)
				}
			}
			for what, versions := range map[string][]record{"export": p.records("--history"), "get": jsonLines[record](p.do("get", s.URL+"/manual", "--json").exits(0))} {
				equal(t, what+"'s versions", len(versions), 2)
				wantBoth(what, versions[0].Fields["text"], versions[1].Fields["text"])
			}
			type event struct {
				Record  record
				Changes map[string]struct{ Old, New any }
			}
			told := jsonLines[event](p.do("changes", "--json").exits(0))
			equal(t, "events", len(told), 2)
			wantBoth("changes", told[1].Changes["text"].Old, told[1].Record.Fields["text"])
			delivered := jsonLines[event](&result{t: t, stdout: p.readOne("lake/doc/*/*.jsonl")})[0]
			wantBoth("the output", delivered.Changes["text"].Old, delivered.Changes["text"].New)
			p.do("diff", s.URL+"/manual").exits(0).prints("-The fee is 120.\n+The fee is 150.")

			p.do("export", "--format", "csv", "--since", "1h").exits(0).prints(strings.ReplaceAll(second, `"`, `""`))
			p.do("export", "--format", "markdown", "-o", "out").exits(0).says("1 file")
			equal(t, "the Markdown file is whole", strings.HasSuffix(p.readOne("out/doc-manual-*.md"), "title: \"Manual\"\n---\n\n"+second+"\n"), true)
			p.do("export", "--history", "-o", "all.parquet").exits(0)
			rows, err := parquet.ReadFile[struct {
				Text string `parquet:"text,optional"`
			}](p.path("all.parquet"))
			if err != nil {
				t.Fatal(err)
			}
			wantBoth("Parquet", rows[0].Text, rows[1].Text)

			if err := os.RemoveAll(p.path(".trawl/files")); err != nil {
				t.Fatal(err)
			}
			p.do("export").exits(1).says("field text of doc", "is missing or damaged", "trawl recrawl")
			p.do("changes").says("is missing or damaged")
			p.again().exits(0)
			equal(t, "the text is back in the same version", p.records()[0].Fields["text"] == second && p.records()[0].Version == 2, true)
		})
	}
}

func TestMarkdownNeedsAFolder(t *testing.T) {
	t.Parallel()
	p, _ := newTreeProject(t, 3)
	p.run()
	p.do("export", "--format", "markdown").exits(2).says("-o DIR")
	p.write("taken", "mine")
	p.do("export", "--format", "markdown", "-o", "taken").exits(1).says("needs a folder")
	p.do("export", "--format", "markdown", "-o", ".").exits(0).says("3 files")
}
