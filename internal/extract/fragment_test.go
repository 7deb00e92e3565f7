package extract

import (
	"testing"

	"trawl/internal/crawl"
)

func TestHTMLInsideJSONIsSelected(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{JSON: "$.parts", CSS: "tr"}, ID: []string{"a"}, Fields: []crawl.Field{
		named("a", src{CSS: "td"}), named("b", src{XPath: "td[2]"}),
	}})
	equal(t, lines(run(t, c, jsonPage(`{"parts":["<tr><td>1<td>x<tr><td>2<td>y","<tr><td>3<td>z",null]}`))),
		[]string{`1 {"a":"1","b":"x"}`, `2 {"a":"2","b":"y"}`, `3 {"a":"3","b":"z"}`})

	c = withRule(crawl.Rule{Each: &src{JSON: "$.items"}, ID: []string{"a"}, Fields: []crawl.Field{named("a", src{JSON: "$.html", XPath: "//a", Attr: "title"})}})
	equal(t, lines(run(t, c, jsonPage(`{"items":[{"html":"<a title=x>"},{"html":"<a title=y>"}]}`))), []string{`x {"a":"x"}`, `y {"a":"y"}`})
}

func TestJSONIsReadOutOfCallsCodeAndNuxtState(t *testing.T) {
	for _, body := range []string{`cb_17({"a":1});`, "/**/ typeof j.cb === 'function' && j.cb(\n{\"a\":1}\n)\n"} {
		equal(t, valueOf(t, named("f", src{JSON: "$.a"}), jsonPage(body)), `1`)
	}
	for _, script := range []string{
		`s={on:!0,f:function(){g()},data:{a:1}}`,
		`init({f:function(){},data:{a:2}}); s={data:{a:1}}`,
		`[{"data":1},{"a":2},1]`,
		`window.__NUXT__=(function(x){return {data:{a:x}}}(1));`,
	} {
		equal(t, valueOf(t, named("f", src{CSS: "script", JSON: "$.data.a"}), htmlPage("<script>"+script+"</script>")), `1`)
	}
}
