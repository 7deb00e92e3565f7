package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"
)

// ErrRepeated means that the records are whole and right, and that one is there twice.
var ErrRepeated = errors.New("nothing else is wrong")

// Check reads JSON lines shaped like `trawl export`'s. It fails unless they hold
// the product of each page of each host, once and with the right values.
func Check(records io.Reader, hosts, pages int) error {
	seen := make([]bool, hosts*pages)
	var repeated error
	for decoder, line := json.NewDecoder(records), 1; ; line++ {
		var record struct {
			Fields struct {
				SKU, Name string
				Price     json.Number
			}
		}
		if err := decoder.Decode(&record); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("record %d: %w", line, err)
		}
		got := record.Fields
		var host, page int
		if _, err := fmt.Sscanf(got.SKU, "H%d-P%d", &host, &page); err != nil || host < 0 || host >= hosts || page < 0 || page >= pages {
			return fmt.Errorf("record %d: the site has no product %q", line, got.SKU)
		}
		want := ProductAt(host, page)
		price, err := got.Price.Float64()
		if err != nil || got.SKU != want.SKU || got.Name != want.Name || math.Abs(100*price-float64(want.Cents)) > 1e-6 {
			return fmt.Errorf("record %d is %+v; want %+v", line, got, want)
		}
		if seen[host*pages+page] {
			repeated = fmt.Errorf("record %d repeats %s: %w", line, got.SKU, ErrRepeated)
		}
		seen[host*pages+page] = true
	}
	if i := slices.Index(seen, false); i >= 0 {
		return fmt.Errorf("the record of %s is missing", ProductAt(i/pages, i%pages).SKU)
	}
	return repeated
}

// Excess is the most requests by which any stretch of the log ran ahead of a rate.
// Requests that are evenly spaced at that rate have none.
func (l Log) Excess(rate float64) float64 {
	var ahead, most float64
	for i := 1; i < len(l.Arrivals); i++ {
		ahead = max(0, ahead+1-rate*(l.Arrivals[i]-l.Arrivals[i-1]).Seconds())
		most = max(most, ahead)
	}
	return most
}

// Share is the part of what a rate allows that the hosts were asked for, between
// the first request to any of them and the last.
func Share(logs []Log, rate float64) float64 {
	first, last, gaps := time.Duration(math.MaxInt64), time.Duration(0), 0
	for _, l := range logs {
		if n := len(l.Arrivals); n > 0 {
			first, last, gaps = min(first, l.Arrivals[0]), max(last, l.Arrivals[n-1]), gaps+n-1
		}
	}
	if gaps == 0 {
		return 0
	}
	return float64(gaps) / (rate * float64(len(logs)) * (last - first).Seconds())
}
