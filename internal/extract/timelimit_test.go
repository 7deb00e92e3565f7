package extract

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"trawl/internal/crawl"
)

// stepCounter counts how often extraction looks at its context, which it does for each node that it tests.
type stepCounter struct {
	context.Context
	steps int
	// cancel is called at step cancelAt, unless that is zero.
	cancelAt int
	cancel   func()
}

func (c *stepCounter) Err() error {
	c.steps++
	if c.steps == c.cancelAt {
		c.cancel()
	}
	return c.Context.Err()
}

func (c *stepCounter) extract(t *testing.T, rules *crawl.Crawl, p Response) (Result, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	e := extractor(t, rules)
	e.timeLimit = time.Hour
	return withDocument(ctx, e, p, func(d *document) Result {
		c.Context, c.cancel, d.ctx = d.ctx, cancel, c
		return d.result()
	})
}

func TestOrdinaryRulesTakeLinearSteps(t *testing.T) {
	table := func(n int) Response {
		return htmlPage("<table id=t><tr><th>head" + numbered("<tr><td>%d<td><a>a</a>", n) + "<tr class=sum><td><b>sum</b></table><h1>title</h1>")
	}
	list := func(n int) Response {
		return htmlPage("<dl><h2>head</h2>" + numbered("<dt>%d<dd>d", n) + "</dd><p class=end>end</dl>")
	}
	deep := func(n int) Response { return htmlPage(strings.Repeat("<div><span>s</span>", n/8)) }
	state := func(n int) Response {
		return htmlPage("<script>x=[" + numbered("%d,", n) + "1]</script>" + numbered("<p>%d", n))
	}
	rows, terms := src{CSS: "tr"}, src{CSS: "dt"}
	for _, c := range []struct {
		page        func(n int) Response
		each, field src
		// want is the field's value in the second record.
		want string
	}{
		{table, rows, src{XPath: "/html//h1"}, `"title"`},
		{table, rows, src{XPath: "/html/body", Regex: re("title")}, `"title"`},
		{table, rows, src{XPath: "concat(td, /html//h1)"}, `"0title"`},
		{table, rows, src{XPath: "../tr[1]/th"}, `"head"`},
		{table, rows, src{XPath: "ancestor::table//th"}, `"head"`},
		{table, rows, src{XPath: "count(preceding-sibling::tr)"}, `1`},
		{table, rows, src{XPath: "preceding-sibling::tr/th"}, `"head"`},
		{table, rows, src{XPath: "preceding-sibling::tr[th][1]"}, `"head"`},
		{table, rows, src{XPath: "following-sibling::tr[last()]"}, `"sum"`},
		{table, rows, src{XPath: "following-sibling::tr/td"}, `"1"`},
		{table, rows, src{XPath: "following-sibling::tr[position()<3]//a"}, `"a"`},
		{table, rows, src{XPath: "following::td/b"}, `"sum"`},
		{table, rows, src{XPath: "preceding::th[1]"}, `"head"`},
		{table, rows, src{XPath: "th | td"}, `"0"`},
		{table, rows, src{CSS: "tbody:contains(sum) > tr td"}, `"0"`},
		{table, rows, src{CSS: "table:has(b) td"}, `"0"`},
		{table, src{XPath: "//tr[position()>1]"}, src{CSS: "td"}, `"1"`},
		{table, src{XPath: "//tr[position()<last()]"}, src{CSS: "td"}, `"0"`},
		{table, src{XPath: "//tr[position() mod 2 = 0]"}, src{CSS: "td"}, `"2"`},
		{table, src{XPath: "//tr/following-sibling::tr"}, src{CSS: "td"}, `"1"`},
		{table, src{XPath: "//td/following::a"}, src{}, `"a"`},
		{table, src{XPath: "//td/ancestor::tr"}, src{CSS: "td"}, `"1"`},
		{table, src{XPath: "//tr[following-sibling::tr/td/b]"}, src{CSS: "td"}, `"0"`},
		{table, src{CSS: "tr:nth-child(even)"}, src{CSS: "td"}, `"2"`},
		{table, src{CSS: "tr:nth-last-of-type(n+2)"}, src{CSS: "td"}, `"0"`},
		{table, src{CSS: "tr:not(.none ~ tr ~ tr)"}, src{CSS: "td"}, `"0"`},
		{list, terms, src{CSS: "+ dd"}, `"d"`},
		{list, terms, src{CSS: "+ dd.sale"}, ``},
		{list, terms, src{CSS: "~ dd.sale"}, ``},
		{list, terms, src{CSS: "~ p.end"}, `"end"`},
		{list, terms, src{XPath: "preceding-sibling::h2[1]"}, `"head"`},
		{list, terms, src{XPath: "following-sibling::dd[@class='sale'][1]"}, ``},
		{deep, src{CSS: "span:not(#main div div div span)"}, src{}, `"s"`},
		{deep, src{CSS: "div:not(:has(div div b)):contains(s) > span"}, src{}, `"s"`},
		{deep, src{XPath: "//div//div//div//span"}, src{}, `"s"`},
		{state, src{CSS: "script", JSON: "$[*]"}, src{CSS: "p.none"}, ``},
	} {
		rules := withRule(crawl.Rule{Each: &c.each, Fields: []crawl.Field{named("f", c.field)}})
		var small, large stepCounter
		if _, err := small.extract(t, rules, c.page(1000)); err != nil {
			t.Fatal(err)
		}
		result, err := large.extract(t, rules, c.page(4000))
		if err != nil || len(result.Records) < 2 || string(result.Records[1].Fields["f"]) != c.want {
			t.Errorf("each %v, field %v: got %v, %.100q", c.each, c.field, err, strings.Join(lines(result), " "))
		}
		if large.steps > 5*small.steps {
			t.Errorf("each %v, field %v: four times the rows take %d steps, after %d", c.each, c.field, large.steps, small.steps)
		}
	}
}

type endlessCase struct {
	source src
	page   Response
}

// endless returns sources that would take minutes or years on their page.
func endless() map[string]endlessCase {
	rows := htmlPage(numbered("<p>%d", 20_000))
	deepJSON := jsonPage(strings.Repeat(`{"a":`, 900) + "1" + strings.Repeat("}", 900))
	text := htmlPage(strings.Repeat("<div>", 400) + strings.Repeat("a", 2<<20))
	slow := strings.Repeat("a{1,1000}", 20) + "z"
	return map[string]endlessCase{
		"XPath":            {src{XPath: "//p[count(following::p[position() mod 2 = 0][count(following::p[position() != 2]) < 0]) > 0]"}, rows},
		"XPath's matches":  {src{XPath: "//div[matches(., '" + slow + "')]"}, text},
		"CSS's matches":    {src{CSS: "div:matches(" + slow + ")"}, text},
		"JSONPath":         {src{JSON: "$..a..a..a..a..a..b"}, deepJSON},
		"JSONPath filter":  {src{JSON: "$[?@..a..['a']..*..a..a..b]"}, deepJSON},
		"one regex search": {src{Regex: regexp.MustCompile(slow)}, text},
		"many matches":     {src{Regex: regexp.MustCompile("a.*z|a")}, text},
	}
}

func TestPageOverTheTimeLimitFailsAndNamesItsRule(t *testing.T) {
	for name, c := range endless() {
		e := extractor(t, withFields(crawl.Field{Name: "f", Many: true, Sources: []src{c.source}}))
		e.timeLimit = 50 * time.Millisecond
		_, err := e.Extract(t.Context(), c.page)
		_, conditionErr := e.Satisfies(t.Context(), c.source, c.page)
		for _, err := range []error{err, conditionErr} {
			if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Limit != "time limit" {
				t.Errorf("%s: got %v, want the time limit", name, err)
			}
		}
	}
	e := extractor(t, withFields(named("fast", src{CSS: "p"}), named("slow", src{JSON: "$..a..a..a..a..a..b"}), named("later", src{JSON: "$.a"})))
	e.timeLimit = time.Second
	_, err := e.Extract(t.Context(), endless()["JSONPath"].page)
	equal(t, err.Error(), "time limit: reading the page took over 1s, in records rule 1 (thing), at {json: $..a..a..a..a..a..b}; narrow or simplify it")
}

func TestCancelledExtractionStopsAtOnce(t *testing.T) {
	long := htmlPage("<main>" + numbered("<p><b>%d</b> <a href=/%[1]d>a</a>", 20_000))
	cases := map[string]*crawl.Crawl{
		"links":    {},
		"items":    withRule(crawl.Rule{Each: &src{CSS: "p"}, Fields: []crawl.Field{named("f", src{CSS: "b"})}}),
		"Markdown": withFields(typed("f", crawl.Markdown, src{CSS: "main"})),
	}
	check := func(name string, rules *crawl.Crawl, p Response, cancelAt, allowed int) {
		counter := stepCounter{cancelAt: cancelAt}
		if _, err := counter.extract(t, rules, p); !errors.Is(err, context.Canceled) || counter.steps > cancelAt+allowed {
			t.Errorf("%s: got %v after %d more steps", name, err, counter.steps-cancelAt)
		}
	}
	// What is left is at most a glance at each node that was already in a list.
	const glances = 70_000
	for name, rules := range cases {
		check(name, rules, long, 1000, glances)
	}
	check("escaping", cases["Markdown"], htmlPage("<main>"+strings.Repeat("[", 290_000)), 1000, 290_000)
	check("parsing", &crawl.Crawl{}, long, 5, 10)
	for name, c := range endless() {
		check(name, withFields(crawl.Field{Name: "f", Many: true, Sources: []src{c.source}}), c.page, 12, glances)
	}
}
