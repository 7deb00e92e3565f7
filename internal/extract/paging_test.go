package extract

import (
	"fmt"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func TestAMistakeThatWouldEndAListingAtItsFirstPageIsNamed(t *testing.T) {
	counting := func(while string) crawl.Follow {
		return crawl.Follow{Param: "offset", Step: 10, While: &src{JSON: while}}
	}
	for _, c := range []struct {
		rule crawl.Follow
		want string
	}{
		{counting("$.hasMore"), "nothing at the path in while"},
		{counting("$.has_more"), "map[] <nil>"},
		{counting("$.next"), "map[] <nil>"},
		{counting("$.none"), "map[] <nil>"},
		{crawl.Follow{Each: &src{JSON: "$.items[*]"}, URL: "/item/{id}"}, "no follow rule has paginate"},
		{crawl.Follow{Source: src{JSON: "$.cursor"}, Param: "session_id"}, "session and tracking parameters"},
	} {
		page := jsonPage(`{"items":[{"id":1}],"none":[],"has_more":false,"next":null,"cursor":"0123456789abcdef0123456789abcdef"}`)
		page.FromSeed = true
		page.Header.Set("Link", "<?page=2>; rel=next")
		result, err := extractor(t, &crawl.Crawl{Follow: []crawl.Follow{c.rule}}).Extract(t.Context(), page)
		if got := fmt.Sprint(result.LinkProblems, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %s", c.rule, got, c.want)
		}
	}
}

func TestACountThatMissesItsPlaceInTheBodyIsGivenItsName(t *testing.T) {
	page := jsonPage(`[{"id":1}]`)
	page.FromSeed, page.Post = true, &Post{Body: `{"query":"q","variables":{"page":1}}`, ContentType: "application/json"}
	_, err := extractor(t, &crawl.Crawl{Follow: []crawl.Follow{{Param: "page", Step: 1}}}).Extract(t.Context(), page)
	if err == nil || !strings.Contains(err.Error(), "write param: variables.page") {
		t.Errorf("got %v", err)
	}
}
