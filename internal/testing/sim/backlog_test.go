package sim

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"trawl/internal/web/download"
)

// Store takes five seconds over each result, so one round of leases is over three minutes' work for it.
func TestSlowStoreHoldsClaimBackSoThatNoPageIsFetchedTwice(t *testing.T) {
	const hosts, pages = 40, 60
	inWorld(t, func(w *world, r *region) {
		w.script = func(request download.Request) (*download.Response, error) {
			if request.URL.Target() == "/robots.txt" {
				return reply(http.StatusNotFound, "")
			}
			return reply(http.StatusOK, "<title>a page</title>")
		}
		var seeds string
		for host := range hosts {
			seeds += each(fmt.Sprintf("- https://h%d.test/p/%%d\n", host), 0, pages)
		}
		w.deploy("name: slow\npoliteness: {rate: 1}\nseeds:\n" + seeds)
		d := r.runFunctions()
		d.store.slots = make(chan struct{}, 1)
		d.store.start = func(p *process) func([]byte) error {
			handle := d.storeHandler(p)
			return func(body []byte) error {
				w.sleep(5 * time.Second)
				return handle(body)
			}
		}
		w.await(2*time.Hour, func() string {
			if done := r.status().Pages.Done; done < hosts*pages {
				return fmt.Sprint(done, " pages are done")
			}
			return ""
		})
		if requests := countAsked(w.takeAsked(), "/p/"); requests != hosts*pages {
			t.Errorf("%d requests for %d pages", requests, hosts*pages)
		}
	})
}
