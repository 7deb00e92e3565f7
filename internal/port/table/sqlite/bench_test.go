package sqlite

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"trawl/internal/port/table"
)

// BenchmarkPage does a new page's table work, four key reads and three writes,
// on scattered keys. Use -benchtime=500000x for a million rows.
func BenchmarkPage(b *testing.B) {
	body := fmt.Appendf(nil, `{"pad":%q}`, strings.Repeat("x", 250))
	for _, batch := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint("batch=", batch), func(b *testing.B) {
			s := open(b, tempPath(b))
			keys := make([]table.Key, batch)
			step := func(name table.Name, write bool) {
				items, err := s.Get(b.Context(), name, keys)
				must(b, err)
				if !write {
					return
				}
				writes := make([]table.Write, batch)
				for i, old := range items {
					writes[i] = table.Write{Item: table.Seal(table.Item{Key: old.Key, Body: body}), If: old.Token}
				}
				must(b, errors.Join(s.Write(b.Context(), name, writes)...))
			}
			b.ResetTimer()
			pages := 0
			for ; pages < b.N; pages += batch {
				for i := range keys {
					keys[i] = table.Key{PK: "shoes#de#default#shop.example", SK: "url#/p/" + table.NewID()}
				}
				step(table.Frontier, true)
				step(table.Frontier, false)
				step(table.Records, true)
				step(table.Frontier, true)
			}
			b.ReportMetric(float64(pages)/b.Elapsed().Seconds(), "pages/s")
		})
	}
}
