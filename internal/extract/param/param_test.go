package param

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"trawl/internal/web/weburl"
)

func TestAParameterIsChangedWhereTheRequestKeepsIt(t *testing.T) {
	for _, c := range []struct{ name, query, body, old, want string }{
		{"page", "?a=1&page=1&b=2", "", "1", "/?a=1&page=2&b=2"},
		{"page[number]", "?page%5Bnumber%5D=1", "", "1", "/?page%5Bnumber%5D=2"},
		{"a.b", "", "", "<nil>", "/?a.b=2"},
		{"variables.page", "?variables=%7B%22page%22:1%7D", "", "1", "/?variables=%7B%22page%22%3A2%7D"},
		{"page", "?page=1", "page=5", "1", "/?page=2 page=5"},
		{"page", "", "z=1&page=1&a=2", "1", "/ z=1&page=2&a=2"},
		{"a.b", "", `{"z":1.10,"a":null}`, "<nil>", `/ {"a":{"b":2},"z":1.10}`},
		{"a.b", "", `{"a.b":1}`, "1", `/ {"a.b":2}`},
		{"0.variables.page", "", `[{"variables":{"page":1}}]`, "1", `/ [{"variables":{"page":2}}]`},
		{"requests.0.params.page", "", `{"requests":[{"params":"q=a&page=1"}]}`, "1", `/ {"requests":[{"params":"q=a&page=2"}]}`},
	} {
		u, _ := weburl.Parse("https://shop.example/" + c.query)
		request := Request{URL: u, IsPost: c.body != "", Body: c.body}
		if strings.HasPrefix(c.body, "[") {
			request.ContentType = "application/json"
		}
		var old any
		next, err := request.Set(c.name, func(was any) (any, error) {
			old = was
			return json.Number("2"), nil
		})
		if got := strings.TrimSpace(next.URL.Target() + " " + next.Body); got != c.want || fmt.Sprint(old) != c.old || err != nil {
			t.Errorf("%+v: got %s from %v, %v", c, got, old, err)
		}
	}
}
