package deploy

import (
	"strings"
	"testing"

	"trawl/internal/crawl/crawlfile"
)

func TestStandbyInAnotherCountryIsPointedOutUnlessThereIsAProxy(t *testing.T) {
	for shard, want := range map[string]string{
		"{geo: us, region: us-east-1, failover: [us-west-2]}":                 "",
		"{geo: us, failover: [us-west-2]}":                                    "",
		"{geo: jp, region: ap-northeast-1, failover: [ap-northeast-3]}":       "",
		"{geo: de, pool: proxied, region: eu-central-1, failover: eu-west-1}": "",
		"{geo: de, region: eu-central-1, failover: [eu-central-2]}":           "from eu-central-1 to eu-central-2, geo de",
		"{geo: us, failover: [us-west-2, eu-central-1]}":                      "from us-east-1 to eu-central-1, geo us",
	} {
		text := "name: t\nseeds: [https://shop.example/]\npools: {proxied: {proxy: {secret: 'env:PROXY'}}}\nshards: [" + shard + "]"
		c, err := new(crawlfile.Loader).Parse("t.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(MovesAbroad(c, ""), "\n"); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", shard, got, want)
		}
	}
}
