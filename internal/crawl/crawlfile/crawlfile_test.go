package crawlfile

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/demo"
)

// smallest has two lines, so what a test adds to it starts on line 3.
var loader = Loader{Software: "trawl/9", CheckSource: extract.Check, CheckRule: expression.CheckRule}

const smallest = "name: shop\nseeds: [https://shop.example/]\n"

func mustParse(t *testing.T, text string) *crawl.Crawl {
	t.Helper()
	c, err := loader.Parse("testdata/c.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return c
}

func diff(want, got any) string {
	return cmp.Diff(want, got, cmpopts.EquateComparable(netip.Prefix{}), cmpopts.IgnoreFields(crawl.Crawl{}, "Path"), cmp.AllowUnexported(crawl.Pattern{}),
		cmp.Transformer("seeds", func(list *crawl.Seeds) []crawl.Seed {
			seeds, _ := list.Slice(0, list.Len()) // A short list is in memory.
			return seeds
		}),
		cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() }))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestSmallestFileGetsTheDefaults(t *testing.T) {
	want := &crawl.Crawl{
		Name: "shop", UserAgent: loader.Software,
		Scope:      crawl.Scope{MaxDepth: -1, MaxPages: 1_000_000},
		Shards:     []crawl.Shard{{Geo: "default", Pool: "default", Seeds: crawl.SeedsOf(crawl.Seed{URL: "https://shop.example/"})}},
		Politeness: crawl.Politeness{Rate: 1, Concurrency: 2},
		Retries:    crawl.Retries{Attempts: 4, Backoff: 5 * time.Second},
		Limits:     crawl.Limits{Timeout: 30 * time.Second, BodyBytes: 10 << 20},
	}
	for _, text := range []string{
		smallest,
		"\ufeffname: shop  \r\n\t\r\nseeds:\r\n- shop.example\r\n- #old.example\r\nscope: #later\r\nfollow: # later\r\n",
		"%YAML 1.2\n---\n" + smallest + "---\n# nothing more\n",
		"{\n\t\"name\": \"shop\",\n\t\"seeds\": [\"https:\\/\\/shop.example\"],\n\t\"revisit\": null\n}",
		"\xff\xfe" + strings.Join(strings.Split(smallest, ""), "\x00") + "\x00",
		"```yaml\nname:\u00a0shop\nseeds:\n\u00a0\u00a0-\u00a0https://shop.example/\n```\n",
		"name: !!str shop\nseeds: https://shop.example/\nrevisit: never\nscope: {max_depth: none}\nhistory: {keep: for ever}",
	} {
		if d := diff(want, mustParse(t, text)); d != "" {
			t.Errorf("%q:\n%s", text, d)
		}
	}
}

func TestEveryKeyReachesTheCrawl(t *testing.T) {
	re := regexp.MustCompile
	jar, key := read(t, "testdata/cookies.txt"), crawl.Value{Secret: "env:API_KEY"}
	want := &crawl.Crawl{
		Name: "shoes", Files: []string{"urls.csv", "cookies.txt"}, UserAgent: "acme-prices/1.0",
		Follow: []crawl.Follow{
			{Source: crawl.Source{CSS: "a.product"}, Priority: 1, Each: &crawl.Source{CSS: "li"}, Carry: []crawl.Field{{Name: "shelf", Sources: []crawl.Source{{CSS: "h2"}}}}},
			{Source: crawl.Source{JSON: "$.next_cursor"}, Param: "cursor", Paginate: true},
		},
		Scope: crawl.Scope{
			Hosts: []string{"shop.example"}, Include: []*crawl.Pattern{pattern("^/(p|list)/")}, Exclude: []*crawl.Pattern{pattern("[?&]sort=")},
			MaxPages: 5000, AllowNetworks: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("127.0.0.1/32")},
		},
		Shards: []crawl.Shard{{
			Geo: "us", Pool: "default", Locale: "en-US", Region: "us-east-1", Failover: []string{"us-west-2"},
			Seeds: crawl.SeedsOf([]crawl.Seed{
				{URL: "https://shop.example/", Carry: map[string]string{"Category": "Home"}},
				{URL: "https://shop.example/api/search", Method: "POST", Body: `{"q":"boots"}`, ContentType: "application/json"},
				{URL: "https://shop.example/p/1", Carry: map[string]string{"Category": "Mugs"}},
			}...),
			AutoSitemaps: true, CookiesFile: jar,
			Headers: map[string]crawl.Value{"X-Api-Key": key, "Accept": {Text: "text/html"}, "Accept-Language": {Text: "en-US"}},
		}, {
			Geo: "de", Pool: "members", Locale: "de-DE",
			Seeds: crawl.SeedsOf(crawl.Seed{URL: "https://shop.example/de"}), Sitemaps: []string{"https://shop.example/de.xml"},
			Headers: map[string]crawl.Value{"X-Api-Key": key, "Accept": {Text: "*/*"}, "Accept-Language": {Text: "de"}},
			Cookies: map[string]crawl.Value{"session": {Secret: "secretsmanager:shop/session"}}, CookiesFile: jar,
		}},
		Pools: map[string]crawl.Pool{"members": {
			Login:     &crawl.Login{URL: "https://shop.example/login", Form: map[string]string{"user": "{username}", "pass": "{password}"}},
			LoggedOut: &crawl.Condition{CSS: "form#login"}, RequestsPerAccount: 2000, Proxy: crawl.Value{Secret: "env:PROXY"},
			Accounts: []crawl.Account{{Name: "first", Secret: "env:SHOP_FIRST"}},
		}},
		Politeness:   crawl.Politeness{Rate: 0.5, Concurrency: 3},
		Retries:      crawl.Retries{Attempts: 2, Backoff: time.Second},
		Limits:       crawl.Limits{Timeout: time.Minute, BodyBytes: 100 << 20},
		Revisit:      []crawl.Revisit{{Match: pattern("^/list/"), Every: time.Hour}, {Every: 7 * day}},
		WritesPerDay: 1_000_000, KeepHistory: 90 * day, Archive: true, Render: []*crawl.Pattern{pattern("^/app/")}, Browser: "env:CDP",
		Rules: []crawl.Rule{{
			Type: "product", Match: pattern("^/p/"), Each: &crawl.Source{CSS: "article.product"}, ID: []string{"sku"},
			Fields: []crawl.Field{
				{Name: "sku", Sources: []crawl.Source{{Attr: "data-sku"}}},
				{Name: "price", Sources: []crawl.Source{{JSONLD: "Product.offers.price"}, {CSS: ".price"}}, Type: crawl.Decimal, Required: true},
				{Name: "stock", Sources: []crawl.Source{{CSS: "script#__NEXT_DATA__", JSON: "$.props.stock"}}},
				{Name: "place", Sources: []crawl.Source{{Carry: "shelf"}, {Carry: "Category"}}},
			},
			Expect: map[string]float64{"price": 0.95}, GoneWhen: &crawl.Condition{Regex: re("sold out")},
		}},
	}
	got := mustParse(t, read(t, "testdata/full.yaml"))
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
	if d := diff([]string{"env:API_KEY", "env:CDP", "env:PROXY", "env:SHOP_FIRST", "secretsmanager:shop/session"}, Secrets(got)); d != "" {
		t.Error(d)
	}
}

func TestValuesAreReadAsPeopleWriteThem(t *testing.T) {
	for _, kind := range []struct {
		template string
		get      func(*crawl.Crawl) any
		cases    map[string]any
	}{
		{"politeness: {rate: %s}", func(c *crawl.Crawl) any { return c.Politeness.Rate },
			map[string]any{"0.5": 0.5, ".5": 0.5, "2/s": 2.0, "30/m": 0.5, "30 / min": 0.5, "900/h": 0.25, "1/10s": 0.1, "Unlimited": 0.0}},
		{"scope:\n  max_pages: %s", func(c *crawl.Crawl) any { return c.Scope.MaxPages },
			map[string]any{"1_000": 1000, "1e6": 1_000_000, "2.5e3": 2500, "1,000,000": 1_000_000, "010": 10, "'7'": 7}},
		{"revisit: %s", func(c *crawl.Crawl) any { return c.RevisitEvery("/") },
			map[string]any{"1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "2w": 14 * day, "3 days": 3 * day, "500ms": time.Second / 2, "[{every: never}]": time.Duration(0)}},
		{"limits: {body: %s}", func(c *crawl.Crawl) any { return int(c.Limits.BodyBytes) },
			map[string]any{"2048": 2048, "500KB": 500 << 10, "1.5 MiB": 3 << 19}},
		{"shards: {geo: %s}", func(c *crawl.Crawl) any { return c.Shards[0].Geo },
			map[string]any{"no": "no", "00123": "00123", "1.10": "1.10", "0x1F": "0x1F", "True": "True", "1_0": "1_0"}},
		{"shards: {locale: %s}", func(c *crawl.Crawl) any { return c.Shards[0].Locale },
			map[string]any{"no": "no", "de_de": "de-DE", "zh-Hant-TW": "zh-Hant-TW"}},
		{"scope:\n  hosts:\n    - %s", func(c *crawl.Crawl) any { return c.Scope.Hosts[0] },
			map[string]any{"Größe.example": "xn--gre-6ka8i.example", "*.Shop.example": "*.shop.example", "localhost:80": "localhost:80", "'[::1]:81'": "[::1]:81", "'::1'": "[::1]"}},
		{"archive: %s", func(c *crawl.Crawl) any { return c.Archive }, map[string]any{"yes": true, "TRUE": true, "off": false}},
		{"follow: %s", func(c *crawl.Crawl) any { return c.Follow },
			map[string]any{"[]": []crawl.Follow{}, "li\ta": []crawl.Follow{{Source: crawl.Source{CSS: "li\ta"}}}}},
		{"headers: {user-agent: %s}", func(c *crawl.Crawl) any { return c.UserAgent }, map[string]any{"acme/1": "acme/1"}},
	} {
		for text, want := range kind.cases {
			text = fmt.Sprintf(kind.template, text)
			if d := diff(want, kind.get(mustParse(t, smallest+text))); d != "" {
				t.Errorf("%s:\n%s", text, d)
			}
		}
	}
}

func TestABodyKeepsItsOrderAndDigitsAndImpliesPOST(t *testing.T) {
	for text, want := range map[string][2]string{
		`json: {z: 9007199254740993, p: 1.10, id: 007, s: "1", c: no, t: true, l: [a&b, null], e: {}}`: {
			`{"z":9007199254740993,"p":1.10,"id":"007","s":"1","c":"no","t":true,"l":["a&b",null],"e":{}}`, jsonType},
		`json: '{"q": 1}'`:                       {`{"q":1}`, jsonType},
		`form: {q: a b&c, size: [9, 10], e: ''}`: {"q=a+b%26c&size=9&size=10&e=", formType},
		`body: a=1`:                              {"a=1", formType},
		`body: '{"a": 1}'`:                       {`{"a": 1}`, jsonType},
		`body: <a/>, content_type: text/xml`:     {"<a/>", "text/xml"},
		`method: post`:                           {},
	} {
		c := mustParse(t, "name: a\nseeds: [a.example, {url: a.example, "+text+"}, 'https://a.example/#top']")
		seeds := []crawl.Seed{{URL: "https://a.example/"}, {URL: "https://a.example/", Method: "POST", Body: want[0], ContentType: want[1]}}
		if d := diff(crawl.SeedsOf(seeds...), c.Shards[0].Seeds); d != "" {
			t.Errorf("%s:\n%s", text, d)
		}
	}
}

func TestAnchorsAndMergesReadAsIfWrittenOut(t *testing.T) {
	short := mustParse(t, smallest+`
shards:
  - &us {geo: us, locale: en-US, headers: &h {A: &v b}}
  - {geo: ca, <<: *us}
  - <<: [{geo: gb, locale: en-GB}, *us]
    cookies: *h
    headers: {C: *v}
`)
	long := mustParse(t, smallest+`
shards:
  - {geo: us, locale: en-US, headers: {A: b}}
  - {geo: ca, locale: en-US, headers: {A: b}}
  - {geo: gb, locale: en-GB, headers: {C: b}, cookies: {A: b}}
`)
	if d := diff(long, short); d != "" {
		t.Error(d)
	}
}

func TestPresetFieldsComeFirstAndCanBeAmended(t *testing.T) {
	c := mustParse(t, smallest+"records: {preset: product, id: gtin, fields: {text: {type: markdown}, price: .price, name: {required: true}}}")
	want := append(productFields(), crawl.Field{Name: "text", Type: crawl.Markdown, Sources: []crawl.Source{{}}})
	want[1].Required = true
	want[2] = crawl.Field{Name: "price", Type: crawl.Decimal, Sources: []crawl.Source{{CSS: ".price"}}}
	if d := diff(want, c.Fields("product")); d != "" {
		t.Error(d)
	}
}

func TestPresetGivesFurtherFieldsOnlyWhenAsked(t *testing.T) {
	c := mustParse(t, smallest+"records: {preset: product, fields: {list_price: {preset: true}, image: [img, {preset: true}], unit_price: .unit}}")
	want := append(productFields(),
		crawl.Field{Name: "list_price", Type: crawl.Decimal, Preset: true},
		crawl.Field{Name: "image", Type: crawl.URL, Preset: true, Sources: []crawl.Source{{CSS: "img"}}},
		crawl.Field{Name: "unit_price", Sources: []crawl.Source{{CSS: ".unit"}}})
	if d := diff(want, c.Fields("product")); d != "" {
		t.Error(d)
	}
}

func TestShardsShareOneListOfSeeds(t *testing.T) {
	shards := mustParse(t, string(demo.CrawlFile("http://127.0.0.1:8080"))).Shards
	if len(shards) != 2 || shards[0].Seeds != shards[1].Seeds {
		t.Errorf("the seeds were copied: %+v", shards)
	}
}

func TestBundleIsTheSameCrawlWithoutTheOriginals(t *testing.T) {
	home, bundle := t.TempDir(), filepath.Join(t.TempDir(), "new")
	path, absolute := filepath.Join(home, "crawls", "shop.yaml"), filepath.Join(home, "b", "urls.txt")
	write(t, filepath.Join(home, "urls.txt"), "a.example\nbad\n")
	write(t, absolute, "b.example\n")
	write(t, filepath.Join(home, "crawls", "crawl.yaml"), read(t, "testdata/cookies.txt"))
	write(t, path, fmt.Sprintf("name: shop\nseeds_file: ../urls.txt\ncookies: crawl.yaml\nshards: [{geo: a}, {geo: b, seeds_file: '%s'}]", absolute))
	want, err := loader.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(Bundle(want, bundle), os.RemoveAll(home)); err != nil {
		t.Fatal(err)
	}
	got, err := loader.LoadBundled(bundle)
	if err != nil {
		t.Fatal(err)
	}
	if d := diff(want, got); d != "" {
		t.Error(d)
	}
}

func TestAnUnreadableFileIsAnError(t *testing.T) {
	_, err := loader.Load("testdata/full.yml")
	if _, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(err.Error(), `did you mean "full.yaml"?`) {
		t.Errorf("a missing file: %v", err)
	}
	if _, err := loader.Load("testdata"); !errors.As(err, new(*Error)) {
		t.Errorf("a folder: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	full, err := os.ReadFile("testdata/full.yaml")
	if err != nil {
		f.Fatal(err)
	}
	// The fuzzer must not choose which files are opened.
	nowhere := func(string) string { return "testdata/urls.csv" }
	f.Add([]byte(strings.Replace(string(full), "cookies: cookies.txt\n", "", 1)))
	f.Add([]byte(smallest + "shards:\n- &a {geo: a}\n- <<: [*a]\n  ? geo\n  : !!str |\n    b\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := loader.parse("c.yaml", text, nowhere)
		if err != nil {
			if !errors.As(err, new(*Error)) {
				t.Fatalf("%T is not an *Error", err)
			}
		} else if c.Name == "" || len(c.Shards) == 0 || c.Politeness.Rate < 0 {
			t.Fatalf("accepted %+v", c)
		}
	})
}

func pattern(text string) *crawl.Pattern { return crawl.NewPattern(regexp.MustCompile(text)) }
