package judge

import (
	"net/http"
	"strings"
	"testing"
)

func TestAChallengeIsKnownByItsHeaderOrItsScript(t *testing.T) {
	const script = `<script>window._cf_chl_opt={}</script>`
	for name, c := range map[string]struct {
		header  http.Header
		body    string
		blocked bool
	}{
		"a header":                   {http.Header{"Cf-Mitigated": {"challenge"}}, "", true},
		"a script":                   {nil, script, true},
		"an ordinary page":           {http.Header{"Cf-Ray": {"1"}}, "<h1>Mug</h1>", false},
		"an article with links":      {nil, script + strings.Repeat(`<a href=/>x</a>`, maxNoticeLinks+1), false},
		"an article that is lengthy": {nil, script + strings.Repeat(" ", maxNoticeBytes), false},
	} {
		if evidence := Block(c.header, []byte(c.body)); (evidence != "") != c.blocked {
			t.Errorf("%s: got %q", name, evidence)
		}
	}
}
