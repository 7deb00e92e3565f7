package extract

import (
	"encoding/base64"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
)

func TestAGrantLastsAsLongAsTheAnswerOrTheTokenSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		jwt := "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"exp":%d}`, time.Now().Unix()+60)) + ".c2ln"
		for body, want := range map[string]Grant{
			`{"token":"a","expires_in":3600}`:                 {"a", time.Hour},
			`{"token":"Bearer a","data":{"expiresIn":"120"}}`: {"a", 2 * time.Minute},
			`{"token":"a","expires_in":-1}`:                   {"a", 0},
			`{"token":"` + jwt + `"}`:                         {jwt, time.Minute},
			`{"token":{"value":"a"}}`:                         {},
			`{"token":null}`:                                  {},
		} {
			got, err := extractor(t, &crawl.Crawl{}).Grant(t.Context(), crawl.Source{JSON: "$.token"}, jsonPage(body))
			if got != want || err != nil {
				t.Errorf("%s gave %+v, %v", body, got, err)
			}
		}
	})
}
