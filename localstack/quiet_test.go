package localstack_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

func TestQuietRevisitsMoveLastSeenAndWriteOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	var changed atomic.Bool
	site := servePages(t, func(path string) string {
		if path != "/" {
			return ""
		}
		if changed.Load() {
			return "<li><b>same</b><i>1</i></li><li><b>moved</b><i>2</i></li>"
		}
		return "<li><b>same</b><i>1</i></li><li><b>moved</b><i>1</i></li><li><b>dropped</b><i>1</i></li>"
	})
	r := newRig(t, fmt.Sprintf(`name: quiet
seeds: [%s/]
scope: {allow_networks: [127.0.0.0/8]}
politeness: {rate: unlimited}
revisit: 2s
budget: {rewrite_unchanged: 30d}
records: [{type: item, each: li, id: id, fields: {id: b, price: i}}]
`, site), lambdas.Setup{})
	r.start()
	items := map[string]shared.Record{}
	read := func() {
		for _, record := range r.records() {
			items[record.ID] = record
		}
	}
	writes := func() (n int) {
		for _, call := range r.calls("PutItem", "") {
			if strings.Contains(strings.Join(call.Resources, ""), "-records") {
				n++
			}
		}
		return n
	}

	r.await("a revisit", func() bool {
		read()
		return len(items) == 3 && items["dropped"].LastSeen > items["dropped"].FirstSeen
	})
	if n := writes(); n != 3 {
		t.Errorf("three unchanged records were written %d times", n)
	}
	seen := items["dropped"].LastSeen
	changed.Store(true)
	r.await("a change, and a revisit after it", func() bool {
		read()
		return items["moved"].Version == 2 && items["same"].LastSeen > items["moved"].LastChanged
	})
	if last := items["dropped"].LastSeen; last < seen || last >= items["moved"].LastChanged {
		t.Errorf("the dropped item was seen at %s and gone by %s, and its last_seen is %s", seen, items["moved"].LastChanged, last)
	}
	if n := writes(); n != 5 {
		t.Errorf("the records were written %d times; want once each, and again for the changed and the dropped one", n)
	}
}
