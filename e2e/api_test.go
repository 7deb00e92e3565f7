package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
)

// listOf writes format for each number from first up to end, which fills its %[1]d, as a JSON array.
func listOf(format string, first, end int) string {
	var items []string
	for i := first; i < end; i++ {
		items = append(items, fmt.Sprintf(format, i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// paged serves total items as a shop's API does: by page number, with the page's size in a parameter.
func paged(total int, sizeParam, envelope, item string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue(sizeParam))
		page, size = max(page, 1), max(size, 10)
		reply(200, fmt.Sprintf(envelope, listOf(item, (page-1)*size, min(page*size, total))), "Content-Type", "application/json")(w, r)
	}
}

func shopifyShop(t *testing.T) *site {
	s := newSite(t)
	s.page("/", `<link href="//cdn.shopify.com/theme.css">`)
	s.handle("/products.json", paged(260, "limit", `{"products":%s}`, `{"id":%[1]d,"title":"Mug","variants":[
		{"id":4%[1]d1,"product_id":%[1]d,"sku":"","price":"9.90","available":true},{"id":4%[1]d2,"product_id":%[1]d,"sku":"","price":"1299.00","available":false}]}`))
	return s
}

// initAndRun crawls with the file that `trawl init` writes.
func initAndRun(t *testing.T, address string) *project {
	t.Helper()
	p := newProject(t, "")
	p.trawl("init", address, "-o", crawlFile, "--force").exits(0)
	p.run()
	return p
}

// countBy counts records by the value of a field.
func countBy(records []record, field string) map[string]int {
	counts := map[string]int{}
	for _, r := range records {
		counts[fmt.Sprint(r.Fields[field])]++
	}
	return counts
}

func TestTheShopifyExampleAndInitReadEveryVariant(t *testing.T) {
	t.Parallel()
	s := shopifyShop(t)
	text, err := os.ReadFile(filepath.Join(emulator.Root(t), "examples", "shopify.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	example := newProject(t, "%s", strings.NewReplacer("https://shop.example", s.URL, "rate: 1", "rate: unlimited").Replace(string(text)))
	example.run()
	equal(t, "requests with robots.txt", len(s.requests()), 4)
	for _, p := range []*project{example, initAndRun(t, s.URL)} {
		equal(t, "prices", countBy(p.records("--type", "variant"), "price"), map[string]int{"9.90": 260, "1299.00": 260})
	}
}

func TestInitReadsAWooCommerceShopThroughItsStoreAPI(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", `<body class="woocommerce">`)
	s.handle("/wp-json/wc/store/v1/products", paged(130, "per_page", "%s",
		`{"id":%d,"name":"Mug &#8211; blue","prices":{"price":"1999","currency_code":"EUR","currency_minor_unit":2}}`))
	products := initAndRun(t, s.URL).records()
	equal(t, "prices", countBy(products, "price"), map[string]int{"19.99": 130})
	equal(t, "names", countBy(products, "name"), map[string]int{"Mug – blue": 130})
}

func TestJSONServerIsReadFromListToDetail(t *testing.T) {
	t.Parallel()
	const posts, comments = 47, 12
	database := filepath.Join(t.TempDir(), "db.json")
	text, _ := json.Marshal(map[string]json.RawMessage{
		"posts":    json.RawMessage(listOf(`{"id":"p/%[1]d é","title":"Post %[1]d"}`, 0, posts)),
		"comments": json.RawMessage(listOf(`{"id":%d,"postId":"p/3 é"}`, 0, comments)),
	})
	if err := os.WriteFile(database, text, 0o600); err != nil {
		t.Fatal(err)
	}
	tool := emulator.Tool(t, "json-server")
	server := "http://" + emulator.Serve(t, func(port string) *exec.Cmd {
		command := exec.Command(tool, "--quiet", "--host", "127.0.0.1", "--port", port, database)
		command.Env = append(os.Environ(), "NO_UPDATE_NOTIFIER=1")
		return command
	})
	p := newProject(t, `
		seeds: ['%s/posts?_page=1']
		follow:
		- {header: Link, paginate: true}
		- {each: {json: '$[*]'}, match: '^/posts\?', url: '/posts/{id}'}
		- {match: '^/posts/', url: '/comments?postId={id}&_start=0&_limit=5'}
		- {match: '^/comments', param: _start, step: 5, paginate: true}
		records:
		- {type: post, match: '^/posts/', id: id, fields: {id: {json: $.id}, title: {json: $.title, required: true}}}
		- {type: comment, match: '^/comments', each: {json: '$[*]'}, id: id, fields: {id: {json: $.id}}}`, server)
	p.run()
	equal(t, "posts", len(p.records("--type", "post")), posts)
	equal(t, "comments", len(p.records("--type", "comment")), comments)
	equal(t, "posts by init", len(initAndRun(t, server+"/posts?_page=1").records()), posts)
}
