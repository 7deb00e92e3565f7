package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl/internal/ops/cost"
)

func TestCostPricesALocalRunForTheFilesRegions(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><title>Shop</title><a href="/a">a</a><a href="/b">b</a>`)
	}))
	defer site.Close()
	dir := t.TempDir()
	file := filepath.Join(dir, "shop.yaml")
	text := "name: shop\nseeds: [" + site.URL + "/]\npoliteness: {rate: unlimited}\nrevisit: 1h\n" +
		"shards: [{geo: de, region: eu-central-1, failover: [eu-west-1]}]\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	trawl := func(status int, want, command string, args ...string) []byte {
		t.Helper()
		var out bytes.Buffer
		a := &cli{stdin: strings.NewReader(""), stdout: &out, stderr: &out}
		got := a.main(t.Context(), append([]string{command, file, "--state", dir}, args...))
		if got != status || !strings.Contains(out.String(), want) {
			t.Fatalf("%s ended with %d, want %d and %q:\n%s", command, got, status, want, &out)
		}
		return out.Bytes()
	}

	trawl(exitFailed, "trawl run", "cost")
	trawl(0, "", "add", site.URL+"/a")
	trawl(exitFailed, "has counted no pages yet", "cost")
	trawl(0, "", "run")
	// Three pages, in each of a month's 730 hours.
	trawl(0, "2,190 revisits", "cost")

	var e cost.Estimate
	if err := json.Unmarshal(trawl(0, "", "cost", "--json"), &e); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(e.Regions, e.Replicas, e.Counted.Pages); got != "[eu-central-1 eu-west-1] 2 3" {
		t.Errorf("regions, replicas and pages are %s", got)
	}
	if got, want := *e.Lines[0].PerMillionPages, e.Counted.Writes/3*2*0.625; want == 0 || math.Abs(got-want) > 1e-9 {
		t.Errorf("a million pages' writes cost $%v, want $%v", got, want)
	}
}
