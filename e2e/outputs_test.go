package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/receivers"
)

func TestDayTwoReachesEveryKindOfReceiver(t *testing.T) {
	t.Parallel()
	shop, moto := demo.NewShop(), emulator.Moto(t)
	site := httptest.NewServer(shop)
	t.Cleanup(site.Close)
	all := receivers.New(t, emulator.Config(moto, "us-east-1"))
	p := newProject(t, "")
	p.env = slices.Concat(p.env, emulator.Env(moto, "us-east-1"), []string{"KEY=" + receivers.SigningKey, "DATABASE=" + all.Database})
	p.write(crawlFile, string(demo.CrawlFile(site.URL))+all.Outputs("env:KEY", "env:DATABASE")+"  - {name: folder, files: lake, format: jsonl}\n")

	p.run()
	first := shop.Products()
	all.ExpectDayOne(t, first)
	shop.NextDay()
	p.do("recrawl").exits(0)
	p.run()
	all.ExpectDayTwo(t, first, shop.Products())

	var lines []string
	files, _ := filepath.Glob(p.path("lake/product/day=*/*.jsonl"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		lines = slices.AppendSeq(lines, strings.Lines(string(text)))
	}
	eventIDs := func(lines []string) (ids []string) {
		for _, line := range lines {
			ids = append(ids, strings.Split(line, `"`)[3])
		}
		return slices.Sorted(slices.Values(ids))
	}
	equal(t, "the folder's events", eventIDs(lines), eventIDs(slices.Collect(strings.Lines(p.do("changes", "--json").exits(0).stdout))))
	p.do("status").exits(0).prints("Outputs", "132 delivered, 0 changes waiting")
	p.trawl("outputs", "test", crawlFile).exits(0).prints("hook: ok: 127.0.0.1", "answered 200 OK", "lake: ok: wrote s3://lake/prices/_test/")
}

// hook is a webhook that answers as a test says, and counts the events that it has taken.
type hook struct {
	*httptest.Server
	status, taken atomic.Int64
	// refused is an ID whose events it answers with 422.
	refused atomic.Value
}

func newHook(t *testing.T, status int64) *hook {
	h := &hook{}
	h.status.Store(status)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Events []struct{ Record record } }
		text, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(text, &body)
		status := int(h.status.Load())
		for _, e := range body.Events {
			if e.Record.ID == h.refused.Load() {
				status = http.StatusUnprocessableEntity
			}
		}
		if status == http.StatusOK {
			h.taken.Add(int64(len(body.Events)))
		}
		http.Error(w, "you asked for "+r.URL.Path, status)
	}))
	t.Cleanup(h.Close)
	return h
}

func TestDeadReceiverIsReportedAndCatchesUpLater(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		well, down := newHook(t, 200), newHook(t, 503)
		p := place(newBoutique(t, 5).project(t, boutiqueRules+fmt.Sprintf("outputs: [{name: well, webhook: '%s'}, {name: down, webhook: {secret: env:DOWN}}]", well.URL)))
		p.do("run").exits(1).says("output down", "DOWN is not set")
		p.env = append(p.env, "DOWN="+down.URL+"/t0ken-of-the-hook")

		run := p.run().says("waiting: output down: 5 changes waiting", "503 Service Unavailable")
		status := p.do("status", "--json").exits(0).prints("503 Service Unavailable", "output-stuck")
		equal(t, "events at the other output", well.taken.Load(), 5)
		equal(t, "the token is shown", strings.Contains(run.stderr+status.stdout, "t0ken"), false)
		p.trawl("outputs", "test", crawlFile, "down").exits(1).prints("down: failed:", "503")

		down.status.Store(200)
		down.refused.Store("S3")
		p.run().says("1 event set aside", "product S3", "422", "trawl outputs replay crawl.yaml")
		equal(t, "events after the recovery", down.taken.Load(), 4)

		down.refused.Store("")
		p.trawl(append([]string{"outputs", "replay", crawlFile, "down", "--since", "1h"}, p.flags...)...).exits(0)
		equal(t, "events are set aside", strings.Contains(p.run().stderr, "set aside"), false)
		equal(t, "events after the replay", [2]int64{down.taken.Load(), well.taken.Load()}, [2]int64{9, 5})
	})
}

func TestWatchDeliversAsItGoesAndAKillLosesNothing(t *testing.T) {
	t.Parallel()
	b, h := newBoutique(t, 3), newHook(t, 200)
	p := b.project(t, boutiqueRules+fmt.Sprintf("revisit: %s\noutputs: {name: drops, when: 'new.price < old.price * 0.95', webhook: '%s'}", period, h.URL))
	watch := p.start("run", "--watch")
	eventually(t, "the first prices", func() bool { return len(b.asked("/p/2")) > 1 && len(b.asked("/p/1")) > 1 && len(b.asked("/p/0")) > 1 })
	b.sell(0, "10.00")
	b.sell(1, "9.00")
	eventually(t, "the alert", func() bool { return h.taken.Load() == 1 })

	h.status.Store(503)
	b.sell(2, "5.00")
	eventually(t, "a failed delivery", func() bool { return strings.Contains(watch.stderr.String(), "503") })
	watch.signal(os.Kill)
	h.status.Store(200)
	p.run()
	equal(t, "alerts", h.taken.Load(), 2)
}

func TestMistakesInOutputsAreUsageErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t, "seeds: [http://127.0.0.1:1/]\noutputs:\n- {name: a, files: lake, when: 'new.titel != \"\"'}")
	p.do("check").exits(2).says("crawl.yaml:3: when:", "use new.title")
	p.crawl("seeds: [http://127.0.0.1:1/]\noutputs: {name: a, files: lake}")
	p.trawl("outputs").exits(2)
	p.trawl("outputs", "test", crawlFile, "b").exits(2).says(`no output "b"; it has a`)
	p.trawl("outputs", "replay", crawlFile, "a").exits(2).says("--since")
}
