package localstack_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

// release is the commit of the last release.
const release = "fda9c9b"

// buildRelease compiles the released functions from the repository's history, and returns their folder.
func buildRelease(t *testing.T) string {
	source, binaries := t.TempDir(), t.TempDir()
	packed := filepath.Join(t.TempDir(), "release.tar")
	if output, err := exec.Command("git", "-C", emulator.Root(t), "archive", "-o", packed, release).CombinedOutput(); err != nil {
		t.Fatalf("this test builds the release from commit %s, so it needs git and a clone with its history "+
			"(in a shallow one, run `git fetch --unshallow`): %v\n%s", release, err, output)
	}
	must(t, exec.Command("tar", "-C", source, "-xf", packed).Run())
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-buildvcs=false", "-tags", "lambda.norpc", "-ldflags", "-s -w",
		"-o", binaries+string(filepath.Separator), "./functions/...")
	build.Dir, build.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("compile the release: %v\n%s", err, output)
	}
	return binaries
}

// Regions are upgraded one stack at a time. Here one table stands for the replicas.
func TestReleasedRegionWorksBesideAnUpgradedOne(t *testing.T) {
	t.Parallel()
	must(t, built.binaries())
	released, shop := buildRelease(t), demo.NewShop()
	gateway := lambdas.NewGateway(lambdas.Backends{Moto: emulator.Moto(t), DynamoDB: emulator.Dynalite(t)})
	t.Cleanup(gateway.Close)
	running := map[string]*lambdas.Region{}
	c := cli{t: t, file: writeFile(t, "demo.yaml", twoRegions(t, serve(t, shop))+onLoopback), env: emulator.Env(gateway.Endpoint(lambdas.Caller{}), home)}
	c.healthy = func() error { return errors.Join(running[home].Err(), running[away].Err()) }
	c.run("tables", "create", c.file)
	loaded, err := new(crawlfile.Loader).Load(c.file)
	must(t, err)

	// deployTo replaces a region's functions, and keeps its queues and what they hold.
	deployTo := func(region, binaries string) {
		if running[region] != nil {
			running[region].Close()
		}
		d, err := lambdas.Provision(t.Context(), gateway, lambdas.Setup{
			Region: region, Replicas: 2, Binaries: binaries, Dir: t.TempDir(), Crawls: []*crawl.Crawl{loaded}, Poll: shortPoll,
		})
		must(t, err)
		running[region] = newRegion(t, d, gateway)
		running[region].Pump()
		running[region].Schedule(time.Second)
	}
	var versions []shared.Record
	nextDay := func() {
		shop.NextDay()
		c.trawl("recrawl")
		c.await("both geos to have the day's prices", func() bool { return len(wrongPrices(t, shop, c.records())) == 0 })
		c.finish(1)
		versions = append(versions, c.records()...)
	}

	deployTo(home, released)
	deployTo(away, released)
	versions = c.crawlShop(shop)
	deployTo(home, built.dir)
	nextDay()
	deployTo(away, built.dir)
	nextDay()

	stored := append(c.records("--history"), c.records()...)
	var events []shared.Event
	told := func(want shared.Record) bool {
		return slices.ContainsFunc(events, func(e shared.Event) bool { return sameVersion(t, e.Record, want) })
	}
	// What the released region stored is told only minutes after its upgrade, which is too long to wait here.
	c.await("the change feed to tell each change of the region that was upgraded first", func() bool {
		events = decodeLines[shared.Event](t, c.trawl("changes", "--json"))
		return !slices.ContainsFunc(versions, func(v shared.Record) bool { return v.Version > 1 && v.Region == home && !told(v) })
	})
	for _, want := range versions {
		if !slices.ContainsFunc(stored, func(r shared.Record) bool { return sameVersion(t, r, want) }) {
			t.Errorf("version %d of %s in %s is lost", want.Version, want.ID, want.Geo)
		}
		if owner := map[string]string{demo.US: home, demo.DE: away}[want.Geo]; want.Region != owner {
			t.Fatalf("%s of geo %s was fetched in %s", want.ID, want.Geo, want.Region)
		}
	}
}

func sameVersion(t *testing.T, a, b shared.Record) bool {
	return a.ID == b.ID && a.Geo == b.Geo && a.Version == b.Version && exact(field(t, a, "price")) == exact(field(t, b, "price"))
}
