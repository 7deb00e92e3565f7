// Package localstack_test runs trawl as it runs on AWS: the compiled functions,
// behind queues, on emulated services, seen through the real command line.
package localstack_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

// built holds what takes seconds to make and that no test changes.
var built struct {
	dir string
	// binaries fills dir with trawl and the three functions.
	binaries func() error
	// template is the stack of lambdas.Home, as JSON.
	template func() ([]byte, error)
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "trawl-localstack-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	built.dir = dir
	built.template = sync.OnceValues(func() ([]byte, error) { return synthesise(dir) })
	built.binaries = sync.OnceValue(func() error {
		if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", dir, "trawl/cmd/trawl").CombinedOutput(); err != nil {
			return fmt.Errorf("compile trawl: %w\n%s", err, output)
		}
		return lambdas.Build(context.Background(), dir)
	})
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cleanEnv is this process's environment, without any setting that could lead to a real account.
func cleanEnv() []string {
	var env []string
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "AWS_") && !strings.HasPrefix(setting, "CDK_") {
			env = append(env, setting)
		}
	}
	return env
}

// writeFile puts a file in a folder of its own.
func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// cli runs the real trawl command on one crawl file's deployed state.
type cli struct {
	t    *testing.T
	file string
	env  []string
	// healthy reports a fault that makes further waiting pointless.
	healthy func() error
}

func (c cli) run(args ...string) []byte {
	c.t.Helper()
	must(c.t, built.binaries())
	cmd := exec.CommandContext(c.t.Context(), filepath.Join(built.dir, "trawl"), args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = filepath.Dir(c.file), append(cleanEnv(), c.env...), &stderr
	output, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("trawl %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return output
}

func (c cli) trawl(command string, args ...string) []byte {
	c.t.Helper()
	return c.run(append([]string{command, c.file, "--aws"}, args...)...)
}

type pages struct {
	Pending  int
	InFlight int `json:"in_flight"`
	Done     int
	Failed   int
	Skipped  int
}

func (p pages) total() int { return p.Pending + p.InFlight + p.Done + p.Failed + p.Skipped }

func (c cli) pages() pages {
	c.t.Helper()
	var status struct{ Pages pages }
	must(c.t, json.Unmarshal(c.trawl("status", "--json"), &status))
	return status.Pages
}

func (c cli) records(args ...string) []shared.Record {
	c.t.Helper()
	return decodeLines[shared.Record](c.t, c.trawl("export", args...))
}

func decodeLines[T any](t *testing.T, data []byte) []T {
	t.Helper()
	var values []T
	for line := range bytes.Lines(data) {
		var value T
		must(t, json.Unmarshal(line, &value))
		values = append(values, value)
	}
	return values
}

// field returns a record's field as it was exported, without quotes.
func field(t *testing.T, r shared.Record, name string) string {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(r.Fields))
	decoder.UseNumber()
	var fields map[string]any
	must(t, decoder.Decode(&fields))
	return fmt.Sprint(fields[name])
}

// patience bounds every wait. It is no measure of speed, only the end of a test that hangs.
func patience() time.Duration {
	if fullSize() || os.Getenv(localStackEnv) != "" {
		return 20 * time.Minute
	}
	return 8 * time.Minute
}

func (c cli) await(what string, done func() bool) {
	c.t.Helper()
	began := time.Now()
	for !done() {
		must(c.t, c.healthy())
		if time.Since(began) > patience() {
			c.t.Fatalf("gave up waiting for %s:\n%s", what, c.trawl("status"))
		}
		// Long waits look less often, to leave the cores to the functions.
		time.Sleep(250*time.Millisecond + time.Since(began)/20)
	}
}

// finish waits until at least n pages are settled and none is left.
func (c cli) finish(n int) pages {
	c.t.Helper()
	var p pages
	c.await(fmt.Sprintf("a crawl of %d pages to finish", n), func() bool {
		p = c.pages()
		return p.total() >= n && p.Pending+p.InFlight == 0
	})
	return p
}

// onLoopback lets a function reach the test's own site.
const onLoopback = "scope: {allow_networks: [127.0.0.0/8]}\n"

// wrongPrices lists where the records depart from what the shop asks today.
func wrongPrices(t *testing.T, shop *demo.Shop, records []shared.Record) []string {
	t.Helper()
	want := map[string]string{}
	for _, product := range shop.Products() {
		for geo, price := range product.Prices {
			want[geo+" "+product.SKU] = exact(price) + " " + demo.Currency(geo)
		}
	}
	var wrong []string
	for _, r := range records {
		key := r.Geo + " " + r.ID
		if got := exact(field(t, r, "price")) + " " + field(t, r, "currency"); got != want[key] {
			wrong = append(wrong, fmt.Sprintf("%s costs %s, want %q", key, got, want[key]))
		}
		delete(want, key)
	}
	for key := range want {
		wrong = append(wrong, key+" is missing")
	}
	return wrong
}

// exact drops the zeros that end a fraction, which DynamoDB does not keep.
func exact(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// crawlShop waits for a crawl of the shop to end, and checks every price.
func (c cli) crawlShop(shop *demo.Shop) []shared.Record {
	c.t.Helper()
	c.await("both geos to begin", func() bool { hits := shop.Hits(); return hits["us /"] > 0 && hits["de /"] > 0 })
	c.finish(2 * len(shop.Products()))
	records := c.records()
	for _, fault := range wrongPrices(c.t, shop, records) {
		c.t.Error(fault)
	}
	return records
}
