package localstack_test

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/testing/emulator/lambdas"
)

// The feed has just enough rows to be stored in parts. bench's catalog has one of 200,000.
func TestAGzippedFeedIsStoredInPartsThroughTheBucket(t *testing.T) {
	t.Parallel()
	// Long names fill a result with fewer records, which spares the emulator's time.
	const rows, nameBytes = 120, 50_000
	var downloads atomic.Int64
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/feed.csv.gz" {
			return
		}
		downloads.Add(1)
		w.Header().Set("Content-Type", "application/gzip")
		file := gzip.NewWriter(w)
		defer file.Close()
		fmt.Fprint(file, "sku;cents;state;ean;name\r\nfree;0\r\n")
		for i := range rows {
			fmt.Fprintf(file, "S%d;1999;A;036000291452;%0*d\r\n", i, nameBytes, i)
		}
	}))
	r := newRig(t, fmt.Sprintf(`name: catalog
seeds: [%s/feed.csv.gz]
records:
  - type: product
    each: {csv: true}
    id: sku
    where: price > 0
    fields: {sku: {column: sku}, cents: {column: cents, type: integer, keep: false}, price: {expr: cents / 100},
      stock: {column: state, map: {A: in}}, gtin: {column: ean, type: gtin}, name: {column: name}}
`, site)+onLoopback, lambdas.Setup{})
	r.start()
	r.await("the feed to be done", func() bool { return r.pages().Done == 1 })

	records := r.records()
	if len(records) != rows || downloads.Load() != 1 {
		t.Fatalf("%d records of %d rows, from %d downloads", len(records), rows, downloads.Load())
	}
	for _, record := range records {
		if want := fmt.Sprintf(`{"sku":%q,"price":19.99,"stock":"in","gtin":"00036000291452","name":`, record.ID); string(record.Fields[:len(want)]) != want {
			t.Fatalf("got %.120s, want %s", record.Fields, want)
		}
	}
	parts := 0
	for _, call := range r.gateway.Calls() {
		if call.Operation == "PutObject" && strings.Contains(fmt.Sprint(call.Resources), "/spill/feeds/") {
			parts++
		}
	}
	if parts < 2 {
		t.Errorf("%d parts went to the bucket's spill folder", parts)
	}
}
