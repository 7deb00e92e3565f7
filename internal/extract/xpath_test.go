package extract

import (
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func TestXPathGivesEachItemItsOwnNodesInPageOrder(t *testing.T) {
	p := htmlPage(`<h2>H</h2><div><a>a</a><b>x</b><a>b</a></div><h2>G</h2><div><b>y</b><a>c</a><a>d</a></div>`)
	for path, want := range map[string]string{
		".//a|.//b":                `["a","x","b"] ["y","c","d"]`,
		"(.//a)[1]='c'":            `[false] [true]`,
		"preceding-sibling::h2[1]": `["H"] ["G"]`,
		"a[last()]":                `["b"] ["d"]`,
		"(.//a)[last()]":           `["b"] ["d"]`,
		"(//a)[last()]/text()":     `["b"] ["d"]`,
	} {
		c := withRule(crawl.Rule{Each: &src{XPath: "//div"}, Fields: []crawl.Field{{Name: "f", Many: true, Sources: []src{{XPath: path}}}}})
		var got []string
		for _, record := range run(t, c, p).Records {
			got = append(got, string(record.Fields["f"]))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}
