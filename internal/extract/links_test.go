package extract

import (
	"testing"

	"trawl/internal/crawl"
)

func TestDefaultLinks(t *testing.T) {
	for body, want := range map[string]string{
		`<a href="item?id=7"></a><base href="/shop/"><base href=/no/>`:                         "/shop/item?id=7",
		`<a href="/sale/50%-off?q=10%"></a><a href=/a%2Fb></a><a href="/p/c%23#a"></a>`:        "/sale/50%-off?q=10% /a%2Fb /p/c%23",
		"<meta charset=windows-1251><a href='/\xf7\xe0\xe9?q=\xf7\xe0\xe9'>":                   "/%D1%87%D0%B0%D0%B9?q=%F7%E0%E9",
		`<link rel=next href=/1><link rel=stylesheet href=/no><area href=/2><iframe src=/3>`:   "/1 /2 /3",
		`<frameset><frame src=/f></frameset>`:                                                  "/f",
		`<a href=/1 rel=nofollow></a><noscript><a href=https://other.example/></a></noscript>`: "/1 https://other.example/",
		`<a href="/p?a=1&copy=2&amp;b=3"></a><a href="mailto:a@b.example"></a><a name=x></a>`:  "/p?a=1&copy=2&b=3",
		`<template><a href=/no></a></template><!-- <a href=/no> -->`:                           "",
		`<meta name=ROBOTS content="noindex, NoFollow"><a href=/1>`:                            "",
		`<meta name=acme content=none><a href=/1>`:                                             "",
		`<meta name=googlebot content=nofollow><a href=/1>`:                                    "/1",
		`<meta name=robots content="max-image-preview:none"><a href=/1>`:                       "/1",
	} {
		if got := targets(run(t, &crawl.Crawl{UserAgent: "Mozilla/5.0 (compatible; Acme/1.0)"}, htmlPage(body))); got != want {
			t.Errorf("%s leads to %q, want %q", body, got, want)
		}
	}
}

func TestRobotsHeaderAddressesUsOrOthers(t *testing.T) {
	for header, want := range map[string]string{
		"nofollow": "", "trawl: noindex, nofollow": "", "otherbot: noindex, nofollow": "/1",
		"unavailable_after: Friday, 25 Jun 2027 15:00:00 PST, none": "",
	} {
		p := htmlPage("<a href=/1>")
		p.Header.Set("X-Robots-Tag", header)
		if got := targets(run(t, &crawl.Crawl{}, p)); got != want {
			t.Errorf("%s leaves %q", header, got)
		}
	}
}

func TestRefreshLeadsElsewhere(t *testing.T) {
	for _, c := range [][3]string{
		{"", "<meta content=\"0; URL=\n '/next'\" http-equiv=\"Refresh\">", "/next"},
		{"", `<meta http-equiv=refresh content="3,c">`, "/a/b/c"},
		{"0;url=/header", `<meta http-equiv=refresh content="0;url=/meta">`, "/header"},
		{"", `<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript>`, ""},
		{"30", `<meta http-equiv=refresh content="30; url=/a/b/#x">`, ""},
	} {
		p := htmlPage(c[1])
		p.Header.Set("Refresh", c[0])
		got := ""
		if u := run(t, &crawl.Crawl{}, p).Refresh; u != nil {
			got = u.Target()
		}
		equal(t, got, c[2])
	}
}

func TestLogoutLinksAreMarked(t *testing.T) {
	c := &crawl.Crawl{Pools: map[string]crawl.Pool{"members": {Login: &crawl.Login{}}}}
	for link, want := range map[string]bool{
		`<a href=/users/sign_out>`: true, `<a href="/?do=userLogout">`: true, `<a href=/x><b>Log out</b></a>`: true,
		`<a href=/x title=Abmelden>`: true, `<a href=/blog-outdoor>Design office`: false, `<a href=/catalog-out>Log outlet`: false,
		`<a href=/x>Sign&nbsp;out`: true, "<a href=/x>\n Log\n    out\n": true, `<a href=/x><i></i><span>Sign</span> <span>out</span>`: true,
		`<a href=/x><b>Catalog</b> <b>outlet</b>`: false,
	} {
		if got := run(t, c, htmlPage(link)).Links[0].Logout; got != want {
			t.Errorf("Logout of %s is %v", link, got)
		}
	}
}

func following(rules ...crawl.Follow) *crawl.Crawl {
	return &crawl.Crawl{Follow: append([]crawl.Follow{}, rules...)}
}

func TestFollowRulesSelectLinks(t *testing.T) {
	p := htmlPage(`<nav><a href=/1></a><a href=/2><i class=next></i></a></nav><b data-u=/3 onclick="go('/4')"></b>` +
		`<script id=s>{"u":["/5",null]}</script>` + ld(`{"@type":"ItemList","itemListElement":[{"url":"/6"}]}`))
	for want, s := range map[string]src{
		"/1 /2": {CSS: "nav"}, "/1": {XPath: "//a[1]/@href"}, "/2": {CSS: ".next"}, "/3": {CSS: "b", Attr: "data-u"},
		"/4": {CSS: "b", Attr: "onclick", Regex: re(`'(.*)'`)}, "/5": {CSS: "#s", JSON: "$.u"}, "/6": {JSONLD: "ItemList.itemListElement"},
	} {
		equal(t, targets(run(t, following(crawl.Follow{Source: s}), p)), want)
	}
	equal(t, targets(run(t, following(), p)), "")
	link := run(t, following(crawl.Follow{Source: src{CSS: "a"}, Priority: 2, Paginate: true}), p).Links[0]
	equal(t, []any{link.Priority, link.Paginate, link.Cursor}, []any{2, true, false})
}

func TestCursorRepeatsTheRequest(t *testing.T) {
	const form, json = "application/x-www-form-urlencoded", "application/json"
	for _, c := range []struct {
		post                *Post
		param, cursor, want string
	}{
		{nil, "c", `"a&b"`, "/?c=a%26b&q=x"},
		{nil, "c", `0`, "/?c=0&q=x"},
		{nil, "c", `null`, ""},
		{nil, "c", `""`, ""},
		{nil, "c", `false`, ""},
		{&Post{`{"q":1.50}`, json}, "n", `9007199254740993`, `/?c=1&q=x {"n":9007199254740993,"q":1.50}`},
		{&Post{`{"v":{"n":null}}`, json}, "v.n", `["a",1]`, `/?c=1&q=x {"v":{"n":["a",1]}}`},
		{&Post{"n=1&z=2", form}, "n", `"a b"`, "/?c=1&q=x n=a+b&z=2"},
	} {
		p := jsonPage(`{"next":` + c.cursor + `}`)
		p.URL, p.Post = address("https://shop.example/?c=1&q=x"), c.post
		result := run(t, following(crawl.Follow{Source: src{JSON: "$.next"}, Param: c.param}), p)
		got := targets(result)
		if c.post != nil {
			got += " " + result.Links[0].Post.Body
		}
		equal(t, got, c.want)
	}
}

func TestCarriedValuesSurviveAnyLocale(t *testing.T) {
	listing := htmlPage(`<li><a href=/1>A</a><b>2,475 €</b><i>x</i><i>y</i><li><a href=/2>B</a>`)
	listing.Locale = "de-DE"
	links := run(t, following(crawl.Follow{Each: &src{CSS: "li"}, Source: src{CSS: "a"}, Carry: []crawl.Field{
		named("name", src{CSS: "a"}), typed("price", crawl.Decimal, src{CSS: "b"}), {Name: "tags", Many: true, Sources: []src{{CSS: "i"}}},
	}}), listing).Links
	equal(t, links[1].Carry, map[string]string{"name": "B"})
	for _, locale := range []string{"", "de-DE", "en-US"} {
		p := htmlPage("")
		p.Carry, p.Locale = links[0].Carry, locale
		equal(t, lines(run(t, withFields(
			typed("price", crawl.Decimal, src{Carry: "price"}), named("text", src{Carry: "price"}),
			crawl.Field{Name: "tags", Many: true, Sources: []src{{Carry: "tags"}}},
		), p)), []string{`/a/b/ {"price":2.475,"tags":["x","y"],"text":"2.475"}`})
	}
}

func TestCarryWithoutEachReadsThePageAndTheLink(t *testing.T) {
	links := run(t, following(crawl.Follow{Source: src{CSS: "a"}, Carry: []crawl.Field{
		named("section", src{CSS: "h1"}), named("label", src{Attr: "title"}),
	}}), htmlPage(`<h1>Mugs</h1><a href=/1 title=A></a><a href=/2 title=B></a>`)).Links
	equal(t, links[1].Carry, map[string]string{"section": "Mugs", "label": "B"})
}
