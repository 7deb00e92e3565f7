package ui

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
)

// inThePast runs a crawl on a test's clock, so that its waits take no time. That clock starts in the year 2000.
func (f *fixture) inThePast(s site, edits ...string) {
	synctest.Test(f.t, func(t *testing.T) {
		f.edit(edits...)
		if err := f.crawl(t.Context(), s); err != nil {
			t.Fatal(err)
		}
	})
	f.edit(edits...)
}

func TestBrokenHostsComeFirstAndLeadToTheirURLs(t *testing.T) {
	f := newFixture(t)
	f.inThePast(func(url, geo string) (int, string) {
		for _, status := range []int{404, 429, 500} {
			if strings.Contains(url, fmt.Sprint(status)) {
				return status, "no"
			}
		}
		return http.StatusOK, `<article data-sku="A1"><h2>Mug</h2><b>1</b></article>`
	}, "https://shop.example/", "https://a.example/, https://x404.example/p, https://x429.example/p, https://x500.example/p", "{geo: us,", "{geo: it}, {geo: us,")

	b := openTab(f, "/")
	b.showsOnly("#verdict", "blocked, host-failing")
	b.follow(`nav [href="/trouble"]`)
	b.await(all("#hosts .host")+".length", "16")
	b.await(`[...new Set(`+all("#hosts .host")+`.map(e => e.innerText))]`, "x429.example,x500.example,x404.example,a.example")
	b.shows("#hosts tr", "x429.example de blocked: HTTP 429 on 1 of 1 page")
	b.shows("#hosts tr", "x404.example de no page was served 0 0 1 none Failed HTTP 404 1")
	b.shows("#hosts tr", "a.example de finished")

	b.follow(`#hosts [href*="geo=de"][href*="HTTP+500"]`)
	b.showsOnly("#urls .url", "https://x500.example/p")
	b.follow("#urls .url a")
	b.shows("#why", "in de state failed reason HTTP 500")
	b.travel(-2, "/trouble")
	b.follow(`#reasons [href*="404"]`)
	b.await(all("#urls .url")+".length", "4")

	if rows := f.csv("/trouble.csv?host=404"); len(rows) != 5 || !strings.HasSuffix(rows[1], "no page was served,0,0,1,failed,HTTP 404,1") {
		t.Errorf("rows %q", rows)
	}
}

// links is a home page with n links.
func links(n int) string {
	var home strings.Builder
	for i := range n {
		fmt.Fprintf(&home, `<a href="/p/%d">x</a>`, i)
	}
	return home.String()
}

// oneGeo is the edit of shopFile that leaves only us.
const oneGeo = ", {geo: de, locale: de-DE}, {geo: fr, locale: fr-FR}"

func TestEveryURLOfAReasonIsListedOnce(t *testing.T) {
	f := newFixture(t, oneGeo, "")
	var want []string
	f.run(func(url, _ string) (int, string) {
		if strings.HasSuffix(url, "7") {
			return http.StatusGone, "no"
		}
		if strings.HasSuffix(url, "/") {
			return http.StatusOK, links(1500)
		}
		return http.StatusOK, url
	})
	for i := 7; i < 1500; i += 10 {
		want = append(want, fmt.Sprintf("https://shop.example/p/%d", i))
	}
	slices.Sort(want)
	target := f.page("/trouble").link("#hosts .reasons a")
	if got := f.allPages(target, "#urls .url"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if rows := f.csv(f.page(target).link(".csv")); len(rows) != 1+len(want) {
		t.Errorf("the download has %d rows, want a header and %d", len(rows), len(want))
	}
}

func TestTroubleRaisesAnAlarmThatNamesTheGeo(t *testing.T) {
	inGermany := func(status int, body string) site {
		return func(url, geo string) (int, string) {
			if geo == "de" {
				return status, body
			}
			return http.StatusOK, `<article data-sku="A1"><h2>Mug</h2><b>1</b></article>`
		}
	}
	noPrice := `<article data-sku="A1"><h2>Mug</h2></article>`
	for name, test := range map[string]struct {
		site           site
		edits          []string
		verdict, alert string
	}{
		"403":            {inGermany(http.StatusForbidden, "no"), nil, "blocked", "shop.example (de/default): HTTP 403"},
		"expected price": {inGermany(http.StatusOK, noPrice), []string{"name: 90%", "price: 95%"}, "expect-missed", "expects 95% (0% in de/default)"},
		"price in a geo": {inGermany(http.StatusOK, noPrice), nil, "ok, with 1 warning", "product.price is filled in 0% of the 1 item in de/default"},
		"price anywhere": {onePage(noPrice), nil, "ok, with 1 warning", "0% of the 3 items in us/default, de/default, fr/default"},
		"budget": {
			func(url, _ string) (int, string) { return http.StatusOK, shopPage + links(200) },
			[]string{oneGeo, "", "50000", "300", "name: 90%", "name: 10%"}, "budget-spent", "pages wait in us/default",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, test.edits...)
			f.run(test.site)
			b := openTab(f, "/")
			b.showsOnly("#verdict", test.verdict)
			b.shows("#alerts", test.alert)
			b.await(all("header .good")+".length", "0")
		})
	}
}

func TestToGoFallsAsRevisitsAreMade(t *testing.T) {
	f := newFixture(t)
	shop := func(url, _ string) (int, string) {
		if strings.HasSuffix(url, "/") {
			return http.StatusOK, links(1500)
		}
		return http.StatusOK, url
	}
	f.inThePast(shop, oneGeo, "", "retries:", "revisit: 1h\nretries:")
	f.edit(oneGeo, "", "retries:", "revisit: 1h\nretries:", "rate: unlimited", "rate: 5, concurrency: 4")
	b := openTab(f, "/progress")
	b.showsOnly("#to-go", "1,501")
	b.await(`document.querySelector(".tiles .meter").ariaLabel`, "0%")

	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _ = f.crawl(ctx, shop) })
	b.shows("#to-go", "1,4")
	b.shows(".tiles", "1,501 of 1,501 known")
	b.await(`parseInt(document.querySelector("#left").innerText.match(/^about (\d+) min$/)[1]) >= 4`, "true")
	b.shows("#handed-out", "handed to workers, to be fetched in turn")
	b.await(`document.body.innerText.includes("in flight")`, "false")
}

func TestDuePageThatIsQueuedAgainIsToGoOnce(t *testing.T) {
	f := newFixture(t)
	edits := []string{oneGeo, "", "retries:", "revisit: 1h\nretries:"}
	f.inThePast(func(url, _ string) (int, string) { return http.StatusOK, url + links(9) }, edits...)
	f.edit(edits...)
	f.page("/").wantText("#counts", "10 pages · 10 to go")
	_, err := f.Shards[0].Recrawl(t.Context(), func(*frontier.Page, weburl.URL) bool { return true })
	f.must(err)
	f.page("/").wantText("#counts", "10 pages · 10 to go")
}

func TestMissedExpectReadsAsWhatItIs(t *testing.T) {
	f := newFixture(t)
	f.run(onePage(shopPage))
	b := openTab(f, "/progress")
	b.showsOnly("#fill .missed", "product.name 50% below the expected 90% 6 us 50% de 50% fr 50%")
	b.shows(".tiles", "Pages done 3 of 6 known")
	b.shows("#shards tr", "de local 1 0 0 1 0")
	b.await(all(".charts .limit")+".length", "1")
}

func TestOutputShowsItsBacklog(t *testing.T) {
	f := newFixture(t, "retries:", "outputs: [{name: drops, webhook: 'https://hooks.example/'}]\nretries:")
	f.merge(product(de, 0, "A1", "Mug", "5"), product(de, 0, "A1", "Mug", "4"))
	openTab(f, "/trouble").shows("#outputs tbody", "drops webhook 2 20")
}
