package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const (
	rendering = "render: ['^/p/']\n"
	// scriptedPage gets its price from /price, and first tries the addresses of its data-also.
	scriptedPage = `<h1>Mug</h1><i class=sku>S0</i><script data-also="ALSO">
		const also = document.currentScript.dataset.also.split(" ").filter(Boolean);
		Promise.allSettled(also.map(u => fetch(u, {mode: "no-cors"}))).then(() => fetch("/price")).then(r => r.text())
			.then(price => document.body.insertAdjacentHTML("beforeend", "<b class=price>" + price + "</b>"));
		</script>`
)

func TestAScriptedPriceIsReadUnderTheSameRulesAsAnyRequest(t *testing.T) {
	t.Parallel()
	shop, unnamed := newBoutique(t, 1), newSiteAt(t, "127.0.0.2:0")
	shop.handle("/robots.txt", reply(200, "User-agent: *\nDisallow: /tracker", "Content-Type", "text/plain"))
	shop.tagged("/p/0", strings.Replace(scriptedPage, "ALSO", "/tracker /allowed "+unnamed.URL+"/inside", 1))
	shop.handle("/price", func(w http.ResponseWriter, r *http.Request) {
		reply(200, map[string]string{"en-US": "19.90", "en-DE": "17.50"}[r.Header.Get("Accept-Language")[:5]])(w, r)
	})
	file := rendering + archiving + twoGeos + everyPeriod + "retries: {attempts: 1}" + boutiqueRules
	p := shop.project(t, file)
	p.run()
	prices := func(field string) []string {
		return []string{watched(p.records("--geo", "us"), field)["S0"], watched(p.records("--geo", "de"), field)["S0"]}
	}
	equal(t, "prices", prices("price"), []string{"v1 19.90", "v1 17.50"})
	equal(t, "requests", shop.targets(), strings.Fields("/ / /allowed /allowed /p/0 /p/0 /price /price"))
	equal(t, "requests to a private host that the file does not name", unnamed.served(), 0)

	shop.edit(p, strings.Replace(file, "name: h1", "name: h1, text: .price", 1))
	p.do("reextract").exits(0)
	equal(t, "prices from the archive", prices("text"), []string{"v2 19.90", "v2 17.50"})

	// The document is the same on each day, and only what its script fetches changes.
	for _, day := range []struct {
		price http.HandlerFunc
		want  []string
	}{{reply(500, "0"), []string{"v2 19.90", "v2 17.50"}}, {reply(200, "5"), []string{"v3 5", "v3 5"}}} {
		shop.handle("/price", day.price)
		shop.nextDay()
		p.run()
		equal(t, "prices", prices("price"), day.want)
	}
}

func TestAScriptsRequestCarriesTheLoginAndRenewsIt(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 1)
	// The home page uses up the first login, and the document needs none.
	shop.lasts, shop.deny = 1, denyWithForm(401)
	shop.page("/p/0", strings.Replace(scriptedPage, "ALSO", "", 1))
	shop.handle("/price", shop.guarded("7"))
	p := shop.project(t, "", rendering, "ann")
	p.run()
	equal(t, "record", watched(p.records(), "shown")[shop.URL+"/p/0"], "v1 ann")
}

func TestAMissingBrowserIsNamedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, rendering+boutiqueRules)
	p.env = append(p.env, "PATH="+t.TempDir())
	p.do("run").exits(1).says("no browser", "render", "install it")
	equal(t, "requests", shop.served(), 0)
}
