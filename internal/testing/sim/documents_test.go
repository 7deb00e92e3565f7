package sim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/web/download"
	"trawl/shared"
)

// library serves files whose texts are too long for their records.
type library struct{ edition int }

const libraryFiles = 6

func (l *library) text(n int) string {
	return fmt.Sprintf("File %d, edition %d. %sThe end.", n, l.edition, strings.Repeat("And so on. ", 2000))
}

func (l *library) serve(request download.Request) (*download.Response, error) {
	if n, ok := numberAfter(request, "/files/"); ok {
		return reply(http.StatusOK, l.text(n), "Content-Type", "text/plain")
	}
	return reply(http.StatusOK, each(`<a href="/files/%d">x</a>`, 0, libraryFiles))
}

func (l *library) isCurrent(version int) func(shared.Record) bool {
	return func(r shared.Record) bool {
		var n int
		_, err := fmt.Sscanf(r.ID, "http://docs.test/files/%d", &n)
		return err == nil && r.Version == version && strings.Contains(string(r.Fields), l.text(n))
	}
}

const libraryCrawl = "name: sim\nseeds: [http://docs.test/]\nrevisit: 10m\nrecords: [{match: ^/files/, preset: file}]\n" + fastPace

func TestNoCrashLeavesARecordWithoutItsText(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		l := &library{}
		w.script = l.serve
		w.deploy(libraryCrawl)
		r.runFunctions()
		for version := 1; version <= 3; version++ {
			w.change(func() { l.edition++ })
			w.setFaults(faults{crash: 0.03, duplicate: 0.1})
			for range 15 {
				w.sleep(time.Minute)
				// Reading fails if a text is missing.
				r.wantRecords("hold a reference", holding("trawl-content:"), 0)
			}
			w.setFaults(faults{})
			w.sleep(25 * time.Minute)
			r.wantRecords("have the edition's text", l.isCurrent(version), libraryFiles)
		}
	})
}

func TestAFailoverToAnotherBucketMakesNoVersion(t *testing.T) {
	inWorld(t, func(w *world, first *region) {
		standby, l := w.addRegion("us-west-2"), &library{}
		w.script = l.serve
		w.deploy(libraryCrawl + "shards: [{region: us-east-1, failover: [us-west-2]}]")
		first.runFunctions()
		standby.runFunctions()
		w.sleep(8 * time.Minute)
		first.wantRecords("are in the first bucket", holding(`"stored":"s3://us-east-1/files/sim/`), libraryFiles)
		first.goDown()
		w.sleep(40 * time.Minute)
		standby.wantRecords("are in the standby's bucket", holding(`"stored":"s3://us-west-2/files/sim/`), libraryFiles)
		standby.wantRecords("are in their first version", l.isCurrent(1), libraryFiles)
	})
}
