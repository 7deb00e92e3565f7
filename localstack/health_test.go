package localstack_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/testing/emulator/lambdas"
)

func TestAVerdictIsAMetricAndALogLine(t *testing.T) {
	t.Parallel()
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	// The first tick polls until the seed has failed, and then reads the crawl's health.
	r := newRig(t, plainCrawl(site), lambdas.Setup{Poll: time.Minute})
	r.region.Pump()
	r.tickUntil("the verdict", func() bool { return slices.Contains(metrics(t, r.region.Logs())["Blocked Crawl=site"], 1) })
	if !strings.Contains(r.region.Logs(), `"verdict":"blocked"`) {
		t.Error("claim's log does not name the verdict")
	}
}
