package ui

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestEmptyPageFillsInWhileItsCommandIsSelected(t *testing.T) {
	f := newFixture(t)
	b := openTab(f, "/")
	b.showsOnly("#verdict", "not started")
	b.do(chromedp.Click(".empty code"))
	b.await(`getSelection()`, "trawl run shop.yaml")

	f.run(onePage(shopPage))
	b.shows("#events tr", "new Mug A1 de price 12.50 EUR")
	b.showsOnly(".empty", "")
}

func TestValuesChangeUnderTheFocusTheSelectionAndTyping(t *testing.T) {
	f := newFixture(t)
	f.merge(priced(de, 1, "31.25", "EUR"))
	b := openTab(f, "/record?id=A1")
	b.press("#history .chips a", "\t")
	b.await(`document.querySelector(":focus-visible").innerText`, "price")
	b.await(`(getSelection().selectAllChildren(document.querySelectorAll(".geos .number")[1]), getSelection())`, "31.25 EUR")

	f.merge(priced(de, 2, "31.25", "EUR"))
	b.shows(".versions", "stock 1 → 2")
	b.await(`getSelection()`, "31.25 EUR")
	f.merge(priced(de, 3, "29.99", "EUR"))
	b.shows(".geos tr", "price 29.99 EUR")
	b.await(`document.activeElement.innerText`, "price")

	b.search("mu")
	f.must(f.Control.SetPaused(t.Context(), true))
	b.showsOnly("#activity", "paused")
	b.await(`document.activeElement.value`, "mu")

	b.await(`document.querySelector("#offline").checkVisibility()`, "false")
	b.server.Close()
	b.await(`document.querySelector("#offline").checkVisibility()`, "true")
}

func TestFocusStaysOnItsRowWhenOthersArriveAboveIt(t *testing.T) {
	f := newFixture(t)
	f.merge(product(de, 0, "A1", "Mug", "10"))
	b := openTab(f, "/")
	b.press("#events .name", "")
	f.merge(product(de, 0, "A1", "Mug", "9"), product(de, 0, "B2", "Cup", "5"))
	b.showsOnly("#events .name", "Cup | Mug | Mug")
	b.shows("#moves", "−10.0%")
	b.await(`document.activeElement === document.querySelectorAll("#events .name")[2]`, "true")
}

func TestEditedNameShowsTheNewCrawlUnderItsName(t *testing.T) {
	f := newFixture(t)
	f.merge(product(de, 0, "A1", "Mug", "10"))
	b := openTab(f, "/")
	b.showsOnly("h1, #events .name", "shop | Mug")
	f.edit("name: shop", "name: tea")
	b.showsOnly("h1, .empty h2", "tea | Nothing has been crawled yet")
	f.merge(product(de, 0, "T1", "Pot", "10"))
	b.showsOnly("h1, #events .name", "tea | Pot")
	b.await(`document.title`, "Changes · tea · trawl")
}

// hostile tries to leave an attribute, an SVG title and an element.
const hostile = `"'></title></svg><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;#{{.}}`

// everyView lists a URL of each view, for a crawl that has a record with two versions in de and a 404.
func everyView(id string) []string {
	return []string{
		"/", "/records", recordLink(id, id), linkTo("diff", "id", id, "type", "product", "geo", "de", "pool", "default", "to", "2").String(),
		"/trouble", "/urls?reason=HTTP+404", "/why?url=shop.example/", "/progress",
	}
}

func TestScrapedTextStaysTextInEveryView(t *testing.T) {
	f := newFixture(t)
	shop := func(price string) site {
		return onePage(fmt.Sprintf(`<article data-sku="%s"><h2>%[1]s</h2><b>%s</b><i>%[1]s</i><p>%[1]s %[2]s %[1]s</p></article><a href="/%[1]s">x</a>`, html.EscapeString(hostile), price))
	}
	f.merge(sighting{us, 1, "J", "javascript:window.ran=1", `{"name":"\u202e` + strings.Repeat("W", 5000) + `"}`}, sighting{fr, 1, "J", "data:text/html,x", `{"name":"x"}`})
	f.run(shop("2.00"))
	f.runAgain(shop("1.00"))

	b, asked := openTab(f, "/"), url.QueryEscape(hostile)
	for _, target := range append(everyView(hostile), "/record?id=J", "/?host="+asked+"&geo="+asked, "/?since="+asked, "/records?q="+asked) {
		b.open(target)
		// What a refresh inserts is checked too.
		b.await(`(document.querySelector("#view").replaceChildren(), document.querySelector("#read").remove())`, "undefined")
		b.shows("#read", "read at")
		b.await(`[document.querySelectorAll("main img, main script, [onerror]").length, document.body.textContent.includes("\u202e")]`, "0,false")
		b.await(`[...document.links].every(a => /^https?:$/.test(a.protocol))`, "true")
		b.await(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`, "true")
	}
	b.await(`document.querySelector("#search").value`, hostile)
	b.follow(".records .name")
	b.showsOnly(".title", hostile+" product")

	// Were escaping to fail, the policy would still keep a script from running.
	b.await(`document.body.appendChild(Object.assign(document.createElement("script"), {text: "window.ran=1"})).tagName`, "SCRIPT")
	b.await(`window.ran`, "undefined")
}

// unreadable is an expression for the words and numbers that are cut off, or broken across lines although they are short.
const unreadable = `(() => {
	const found = [], range = document.createRange(), walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
	while (walker.nextNode()) {
		const node = walker.currentNode, box = node.parentElement.closest(".scroll, .card, body").getBoundingClientRect();
		for (const word of node.data.matchAll(/(?<!\S)[\w.]{2,16}(?!\S)/g)) {
			range.setStart(node, word.index);
			range.setEnd(node, word.index + word[0].length);
			const lines = [...range.getClientRects()].filter(line => line.width > 0);
			if (new Set(lines.map(line => line.top)).size > 1 || lines.some(line => line.right > box.right + 1)) found.push(word[0]);
		}
	}
	return found;
})()`

func TestEveryViewIsReadableOnAPhone(t *testing.T) {
	long := "a-rather-long-name-for-a-host.shop.example"
	f := newFixture(t, "https://shop.example/", "https://shop.example/, https://"+long+"/")
	shop := func(price string) site {
		home := onePage(`<article data-sku="A1"><h2>` + strings.Repeat("Very long name ", 8) + `</h2><b>` + price + `</b><i>EUR</i><p>` + strings.Repeat("W", 300) + price + `</p></article><a href="/missing">x</a>`)
		return func(url, geo string) (int, string) {
			if strings.Contains(url, long) {
				return http.StatusForbidden, "no"
			}
			return home(url, geo)
		}
	}
	f.run(shop("1031.50"))
	f.runAgain(shop("31.25"))
	b := openTab(f, "/")
	b.do(chromedp.EmulateViewport(390, 800))
	for _, target := range everyView("A1") {
		b.open(target)
		b.await(`[location.pathname, document.documentElement.scrollWidth <= innerWidth, `+unreadable+`]`, strings.Split(target, "?")[0]+",true,")
	}
	b.open("/record?id=A1")
	b.shows(".versions tr", "1031.50 → 31.25 EUR")
}
