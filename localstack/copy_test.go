package localstack_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

func TestACrawlFromALaptopGoesOnThroughTheFunctions(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var heard []string
	asked, fee, hookIsDown := map[string]int{}, "120", false
	locked := func(do func()) {
		mu.Lock()
		defer mu.Unlock()
		do()
	}
	manual := func(fee string) string { return strings.Repeat("And so on. ", 40_000) + "It costs " + fee + "." }
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch path := r.URL.Path; {
		case path == "/robots.txt":
			http.NotFound(w, r)
		case path == "/hook" && hookIsDown:
			w.WriteHeader(http.StatusServiceUnavailable)
		case path == "/hook":
			var body struct{ Events []shared.Event }
			_ = json.NewDecoder(r.Body).Decode(&body)
			for _, e := range body.Events {
				heard = append(heard, fmt.Sprint(e.Record.ID[strings.LastIndex(e.Record.ID, "/"):], " v", e.Record.Version, " ", len(e.Changes["text"].Old)))
			}
		case path == "/manual":
			asked[path]++
			_, _ = io.WriteString(w, `<!doctype html><a href="/sent">x</a><main>`+manual(fee))
		default:
			asked[path]++
			_, _ = io.WriteString(w, "<!doctype html><main>"+path)
		}
	}))
	r := newRig(t, "name: site\nseeds: ["+site+"/manual]\npoliteness: {rate: unlimited}\n"+onLoopback+
		"records: [{type: doc, fields: {text: main}}]\noutputs: [{name: hook, webhook: '"+site+"/hook'}]", lambdas.Setup{})
	laptop := func(command string, args ...string) { r.run(append([]string{command, r.file}, args...)...) }
	laptop("run")
	locked(func() { hookIsDown = true })
	laptop("add", site+"/undelivered")
	laptop("run")
	laptop("add", site+"/pending")
	laptop("pause")
	locked(func() { hookIsDown = false })

	// The deployment ticks and looks for changes to deliver before the crawl arrives.
	r.trawl("pause")
	r.start()
	r.await("the first tick", func() bool { return strings.Contains(string(r.trawl("status", "--json")), `"heartbeat":"2`) })
	laptop("copy", "--to", "aws")
	r.trawl("resume")
	r.finish(4)
	r.awaitDelivery(4)
	locked(func() {
		if want := map[string]int{"/manual": 1, "/sent": 1, "/undelivered": 1, "/pending": 1}; !maps.Equal(asked, want) {
			t.Errorf("the site was asked for %v", asked)
		}
		fee = "150"
	})

	r.trawl("recrawl")
	r.awaitDelivery(5)
	r.finish(4)
	if versions := r.records("--history"); len(versions) != 5 {
		t.Errorf("there are %d versions, not 5", len(versions))
	}
	locked(func() {
		// deliver has read the old text from the bucket.
		want := []string{"/manual v1 4", fmt.Sprint("/manual v2 ", len(manual("120"))+2), "/pending v1 4", "/sent v1 4", "/undelivered v1 4"}
		if slices.Sort(heard); !slices.Equal(heard, want) {
			t.Errorf("the output heard %q, not %q", heard, want)
		}
	})
}
