package robots

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestRulesDecide(t *testing.T) {
	const all = "User-agent: *\n"
	for name, c := range map[string]struct{ file, allowed, disallowed string }{
		"an HTML page allows all":          {"<html><body>Disallow: /\n<p>Not found</p>", "/ /p", ""},
		"rules among HTML count":           {"<html><pre>\n" + all + "Disallow: /a\n</pre>", "/p", "/a"},
		"wildcards match path and query":   {all + "Disallow: /*?\nAllow: /list?page=", "/list /list?page=2", "/list?sort=1 /p?"},
		"the longest wins, Allow on a tie": {all + "Disallow: /a\nAllow: /a\nDisallow: /a/b\nAllow: /", "/a /ab", "/a/b"},
		"a dollar anchors only at the end": {all + "Disallow: /*.pdf$\nDisallow: /a$b\nDisallow: /x$", "/a.pdf?1 /a /xy", "/a.pdf.pdf /a$b /x"},
		"escaped wildcards are literal":    {all + "Disallow: /a%2Ab\nDisallow: /c%24", "/axb /c", "/a*b /c$d"},
		"groups that name us merge":        {all + "Disallow: /\nUser-agent: ACME\nDisallow: /a\nUser-agent: x\nUser-agent: Acme/2\nDisallow: /b", "/p", "/a /b"},
		"an empty group of ours allows":    {all + "Disallow: /\nUser-agent: acme\nDisallow:", "/p", ""},
		"a name must match whole":          {"User-agent: acme-news\nUser-agent: acm\nDisallow: /", "/p", ""},
		"other lines do not end a group":   {"User-agent: acme\nSitemap: /s\n\nCrawl-delay: 1\nUser-agent: x\nDisallow: /", "", "/p"},
		"a delay and a blank line do":      {all + "Crawl-delay: 5\n\nUser-agent: bad\nDisallow: /", "/p", ""},
		"rules before any group are void":  {"Disallow: /\n" + all + "Disallow: /a", "/p", "/a"},
		"escapes have one spelling":        {all + "Disallow: /é\nDisallow: /%7ea\nDisallow: /a b\nDisallow: /x%2fy", "/x/y", "/%c3%a9 /~a /%7Ea /a%20b /x%2Fy"},
		"escaped letters hide nothing":     {all + "Disallow: /%61b\nDisallow: /cd", "/a", "/ab /%61b /c%64"},
		"a URL in a query is decoded":      {all + "Disallow: /r?u=https://a", "/r", "/r?u=https%3A%2F%2Fa"},
		"paths are case-sensitive":         {all + "Disallow: /A", "/a", "/A"},
		"robots.txt is always allowed":     {all + "Disallow: /", "/robots.txt", "/"},
		"BOM, CR, comments and slips":      {"\ufeffuser-AGENT : * # all\rDisalow:/a#b\r\n\tdisallow /c", "/p", "/a /c"},
		"UTF-16":                           {"\xff\xfe" + strings.Join(strings.Split(all+"Disallow: /a\n", ""), "\x00") + "\x00", "/p", "/a"},
		"a line cut at the limit is void":  {all + "Disallow: /a\n" + strings.Repeat("#", MaxBytes-len(all)-25) + "\nDisallow: /private", "/p", "/a"},
		"many stars do not backtrack":      {all + "Disallow: /" + strings.Repeat("*a", 200) + "b", "/" + strings.Repeat("a", 5000), ""},
	} {
		rules := Parse([]byte(c.file), "acme/1.0")
		for want, targets := range map[bool]string{true: c.allowed, false: c.disallowed} {
			for _, target := range strings.Fields(targets) {
				if got, rule := rules.Allows(target); got != want {
					t.Errorf("%s: Allows(%.40q) = %v by %q", name, target, got, rule)
				}
			}
		}
	}
}

func TestRefusalNamesItsRule(t *testing.T) {
	if _, rule := Parse([]byte("User-agent: *\nDisallow: /\nDisallow: /a*z"), "acme").Allows("/abz"); rule != "Disallow: /a*z" {
		t.Errorf("rule = %q", rule)
	}
}

func TestProductTokenIsFoundInAWholeUserAgent(t *testing.T) {
	for _, userAgent := range []string{
		"Acme-2", "acme-2/1.0 (+https://acme.example)", "Mozilla/5.0 (compatible; Acme-2/1.0; +https://acme.example)",
		"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36 acme-2/1.0",
	} {
		if got := productToken(userAgent); got != "acme-2" {
			t.Errorf("the token of %q is %q", userAgent, got)
		}
	}
}

func TestCrawlDelayIsSane(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"10": 10 * time.Second, "0.5": time.Second / 2, "1,5": 1500 * time.Millisecond, "2 seconds": 2 * time.Second,
		"1e999": MaxDelay, "-1": 0, "NaN": 0, "inf": 0, "soon": 0, "": 0,
	} {
		file := "User-agent: other\nCrawl-delay: 99\nUser-agent: *\nCrawl-delay: " + value
		if got := Parse([]byte(file), "acme").Delay; got != want {
			t.Errorf("Crawl-delay: %s is %s, want %s", value, got, want)
		}
	}
}

func TestSitemapsCountInAnyGroup(t *testing.T) {
	got := Parse([]byte("Sitemap: /a.xml\nUser-agent: other\nDisallow: /\nSITEMAP: https://b.example/b.xml\nsitemap:/a.xml"), "acme").Sitemaps
	if !slices.Equal(got, []string{"/a.xml", "https://b.example/b.xml"}) {
		t.Errorf("Sitemaps = %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("User-agent: *\nDisallow: /a*b$\nAllow: /%41\xff\nCrawl-delay: 1.5\nSitemap: /s"), "/axb")
	f.Add([]byte("\xff\xfeU\x00"), "/%")
	f.Fuzz(func(t *testing.T, body []byte, target string) {
		rules := Parse(body, "acme")
		data, _ := json.Marshal(rules)
		var stored Rules
		if err := json.Unmarshal(data, &stored); err != nil || !reflect.DeepEqual(stored, rules) {
			t.Fatalf("%+v is stored as %+v, %v", rules, stored, err)
		}
		if rules.Delay < 0 || rules.Delay > MaxDelay {
			t.Fatalf("Delay = %s", rules.Delay)
		}
		rules.Allows(target)
		for _, pattern := range rules.Disallow {
			expression := strings.NewReplacer(`\*`, ".*", `\$`, "$").Replace(regexp.QuoteMeta(pattern))
			if want, err := regexp.MatchString("(?s)^"+expression, target); err == nil && matches(pattern, target) != want {
				t.Fatalf("%q matches %q: want %v", pattern, target, want)
			}
		}
	})
}
