package trap

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/web/weburl"
)

func at(t testing.TB, target string) weburl.URL {
	t.Helper()
	u, err := weburl.Parse("https://a.example" + target)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestEndlessLinksAreCutWithinAFewDozenPages(t *testing.T) {
	relative := func(refs ...string) func(weburl.URL) []string {
		return func(weburl.URL) []string { return refs }
	}
	appended := func(format string) func(weburl.URL) []string {
		return func(u weburl.URL) []string {
			return []string{u.Target() + strings.ReplaceAll(format, "N", fmt.Sprint(len(u.Target())))}
		}
	}
	for name, c := range map[string]struct {
		start, reason string
		links         func(weburl.URL) []string
	}{
		"one link":            {"/shop/", RepeatingPath, relative("a/")},
		"a link to a file":    {"/shop/", RepeatingPath, relative("a/b/c/page.html")},
		"a number":            {"/", RepeatingPath, relative("1/")},
		"two links":           {"/shop/", RepeatingPath, relative("a/", "b/")},
		"two long links":      {"/", RepeatingPath, relative("a/x/", "b/y/")},
		"a growing name":      {"/p", RepeatingPath, appended("-next")},
		"new segments":        {"/", PathTooDeep, appended("dN/")},
		"more slashes":        {"/p", RepeatingPath, appended("/")},
		"one parameter again": {"/?x=1", GrowingQuery, appended("&sort=asc")},
		"one name again":      {"/?x=1", GrowingQuery, appended("&n=N")},
		"a path in the query": {"/?dir=x", GrowingQuery, appended("%2Fsub")},
		"nested returns": {"/login", GrowingQuery, func(u weburl.URL) []string {
			return []string{u.WithParam("next", u.Target()).Target()}
		}},
	} {
		queue, pages := []weburl.URL{at(t, c.start)}, 0
		for ; len(queue) > 0 && pages <= 40; queue, pages = queue[1:], pages+1 {
			for _, ref := range c.links(queue[0]) {
				link, _ := queue[0].Resolve(ref, nil)
				if reason := Check(link); reason == "" {
					queue = append(queue, link)
				} else if reason != c.reason {
					t.Errorf("%s: %s is cut as %q", name, link, reason)
				}
			}
		}
		if len(queue) > 0 {
			t.Errorf("%s: still going after %d pages, at %s", name, pages, queue[0])
		}
	}
}

func TestOrdinaryLinksPass(t *testing.T) {
	for _, target := range strings.Fields(`/ /2020/01/01/01 /p/1/1/1 /tiles/0/0/0/0 /list/page/99999 /list?page=99999
		/de/de/shop/shop /c/color/red/color/blue/color/green/color/black /go/go/tree/main/go/go /org/apache/maven/maven/3.9/maven.pom
		/a/b/c/d/e/f/g/h/i/j/k/l /p/000000000000000000000000 /s?size=1&size=2&size=3&size=4&size=5&size=6 /s?a=1&a=1
		/login?next=%2Fs%3Fq%3D1 /s?q=what???? /s?ids=1,2,3,1,2,3 /s?id[]=1&qty[]=1&id[]=2&qty[]=1&id[]=3&qty[]=1&id[]=4&qty[]=1`) {
		if reason := Check(at(t, target)); reason != "" {
			t.Errorf("%s is cut as %q", target, reason)
		}
	}
}

func TestCalendarPagesAreDated(t *testing.T) {
	for want, targets := range map[bool]string{
		true: `/events/2031/05/ /2031/5/17 /events/2031-05-17.html /e/2031-W20 /e/17.05.2031 /e/2031/may /e/May-2031 /e/day-2031-05-17
			/calendar/17 /calendar/2031 /calendar/9031/5 /cal/month/204 /week-12 /events/203105 /calendar/2031/05/index.html /calendar/-3
			/e?month=2031-05 /e?year=2031&month=5 /e?y=2031&m=5 /e?d=2031-05-17&page=1 /e?week=-3 /e?start_date=20310517
			/e?tx_cal[day]=3 /e?d=05%2F17%2F2031 /calendar.php?offset=41 /e?2031-05 /event-calendar?m=41`,
		false: `/ /p/2031 /p/1/1/1 /p/1234/5 /2031/05/17/a-title /2031/05/17/a-title-2 /list?page=2031 /list/page/12 /events/123
			/calendar /shop/calendars/12 /calendar/event?id=7 /cars?year=2019&page=7 /s?update=1 /s?m=5 /s?sort=date /v/1.2.3
			/news/2031/05/page/2 /p/20310517 /docs/release-16-4.html`,
	} {
		for _, target := range strings.Fields(targets) {
			if Dated(at(t, target)) != want {
				t.Errorf("Dated(%s) = %v", target, !want)
			}
		}
	}
}

func BenchmarkCheckAndDated(b *testing.B) {
	u := at(b, "/shop/mugs/12345-blue-mug?color=blue&size=2")
	b.ReportAllocs()
	for b.Loop() {
		Check(u)
		Dated(u)
	}
}
