package site

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
)

func start(t *testing.T, config Config) *Site {
	t.Helper()
	s, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func get(t *testing.T, url, tag string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("If-None-Match", tag)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(body)
}

func TestLinksReachEveryPageButTheUnlinked(t *testing.T) {
	href := regexp.MustCompile(`<a [^>]*href="([^"]*)"`)
	for _, pages := range []int{1, 7, 120} {
		s := start(t, Config{Hosts: 1, Pages: pages, Unlinked: 3})
		queue, known := []string{Path(0)}, map[string]bool{Path(0): true}
		for i := 0; i < len(queue); i++ {
			_, body := get(t, s.URLs[0]+queue[i], "")
			links := href.FindAllStringSubmatch(body, -1)
			if len(links) != 50 || len(body) < 43_000 || len(body) > 47_000 {
				t.Fatalf("%s has %d links in %d bytes", queue[i], len(links), len(body))
			}
			for _, link := range links {
				if !known[link[1]] {
					known[link[1]], queue = true, append(queue, link[1])
				}
			}
		}
		if len(queue) != pages {
			t.Errorf("found %d of %d pages", len(queue), pages)
		}
	}
}

func TestPagesRepeatRevalidateAndAreCounted(t *testing.T) {
	s := start(t, Config{Hosts: 2, Pages: 5})
	url := s.URLs[1] + Path(4)
	response, first := get(t, url, "")
	if _, second := get(t, url, ""); first != second || !strings.Contains(first, ">H1-P4<") {
		t.Error("the page changed, or is another's")
	}
	if again, _ := get(t, url, response.Header.Get("ETag")); again.StatusCode != http.StatusNotModified {
		t.Errorf("with its ETag: %s", again.Status)
	}
	if beyond, _ := get(t, s.URLs[1]+Path(5), ""); beyond.StatusCode != http.StatusNotFound {
		t.Errorf("past the last page: %s", beyond.Status)
	}
	for _, want := range []string{"0 2 1 4", "0 0 0 0"} {
		answer := httptest.NewRecorder()
		s.Control().ServeHTTP(answer, httptest.NewRequest(http.MethodDelete, "/log", nil))
		var logs []Log
		if err := json.Unmarshal(answer.Body.Bytes(), &logs); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(len(logs[0].Arrivals), logs[1].Whole, logs[1].Unchanged, len(logs[1].Arrivals)); got != want {
			t.Errorf("counted %s, want %s", got, want)
		}
	}
}

func TestCheckRefusesAnyWrongSetOfRecords(t *testing.T) {
	line := func(p Product) string {
		return fmt.Sprintf(`{"fields": {"sku": %q, "name": %q, "price": %d.%02d}}`+"\n", p.SKU, p.Name, p.Cents/100, p.Cents%100)
	}
	last := ProductAt(1, 0)
	first := line(ProductAt(0, 0))
	if err := Check(strings.NewReader(line(last)+first), 2, 1); err != nil {
		t.Errorf("the right records: %v", err)
	}
	for want, rest := range map[string]string{
		"H1-P0 is missing": "",
		"repeats H0-P0":    line(last) + first,
		"no product":       line(last) + line(ProductAt(1, 1)),
		"Name:other":       line(Product{last.SKU, "other", last.Cents}),
		"Price:0.01":       line(Product{last.SKU, last.Name, 1}),
		"unexpected EOF":   `{"fields":`,
	} {
		if err := Check(strings.NewReader(first+rest), 2, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABurstIsNotExcusedByAnEarlierPause(t *testing.T) {
	const s = time.Second
	even := Log{Arrivals: []time.Duration{0, s, 2 * s, 3 * s, 4 * s}}
	burst := Log{Arrivals: []time.Duration{0, 8 * s, 8 * s, 8 * s, 8 * s}}
	if even.Excess(1) != 0 || burst.Excess(1) != 3 || even.Excess(0.5) != 2 {
		t.Errorf("excess: %v, %v and %v; want 0, 3 and 2", even.Excess(1), burst.Excess(1), even.Excess(0.5))
	}
	if got := Share([]Log{even, burst}, 1); math.Abs(got-0.5) > 1e-9 {
		t.Errorf("8 requests after the first ones, where 16 were allowed: a share of %v", got)
	}
}
