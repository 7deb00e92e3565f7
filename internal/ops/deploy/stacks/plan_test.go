package stacks

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	shoes = `name: shoes
seeds_file: lists/urls.txt
headers: {X-Api-Key: {secret: "secretsmanager:shop/key"}}
budget: {writes_per_day: 2100000}
shards:
  - {geo: us, failover: [us-west-2]}
  - {geo: de, region: eu-central-1}
records:
  - {type: product, fields: {name: {css: h1}}, expect: {name: 95%}}
`
	news = "name: news\nseeds: [https://news.example/]\n"
)

// folder writes files, keyed by path, into a new folder.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func twoCrawls(t *testing.T) string {
	t.Helper()
	return folder(t, map[string]string{
		"shoes.yaml": shoes, "news.yml": news, "lists/urls.txt": "https://shop.example/\n",
		"README.md": "not a crawl", ".#shoes.yaml": "an editor's lock",
	})
}

func twoCrawlPlan(t *testing.T) plan {
	t.Helper()
	crawls, err := loadCrawls(twoCrawls(t), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return plan{settings: settings{home: "us-east-1"}, crawls: crawls}
}

// wantError checks that err holds each part, or is nil when there are none.
func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if (err != nil) != (len(parts) > 0) {
		t.Fatalf("got error %v, want one with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q:\n%v", part, err)
		}
	}
}

func TestCrawlsThatCannotBeDeployedAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"no crawl file": {map[string]string{"README.md": ""}, []string{"holds no crawl file", "-c crawls=PATH"}},
		"env secret":    {map[string]string{"a.yaml": news + `headers: {X-Key: {secret: "env:KEY"}}`}, []string{"a.yaml", "env:KEY", "secretsmanager:NAME"}},
		"wildcard":      {map[string]string{"a.yaml": news + `headers: {X-Key: {secret: "secretsmanager:*"}}`}, []string{"a.yaml", "secretsmanager:"}},
		"no browser":    {map[string]string{"a.yaml": news + "render: ['^/app/']"}, []string{"a.yaml", "set browser"}},
		"same name":     {map[string]string{"a.yaml": news, "b.yaml": news}, []string{"a.yaml", "b.yaml", `"news"`}},
		"two bad files": {map[string]string{"a.yaml": news + "politness: {}", "b.yaml": "name: b"}, []string{"a.yaml:3", "politeness", "b.yaml"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadCrawls(folder(t, c.files), io.Discard)
			wantError(t, err, c.want...)
		})
	}
	_, err := loadCrawls(filepath.Join(t.TempDir(), "absent.yaml"), io.Discard)
	wantError(t, err, "absent.yaml", "-c crawls=PATH")
}

func TestCostsSplitTheBudgetAmongRegionsAndReplicas(t *testing.T) {
	var got strings.Builder
	printCosts(&got, twoCrawlPlan(t))
	want := `news: at most 1,000,000 write units a day, which cost $0.62
  us-east-1: about 95,000 new pages or 130,000 unchanged revisits a day
shoes: at most 2,100,000 write units a day, which cost $1.31
  eu-central-1: about 66,000 new pages or 97,000 unchanged revisits a day
  us-east-1: about 66,000 new pages or 97,000 unchanged revisits a day
  us-west-2: about 66,000 new pages or 97,000 unchanged revisits a day
Each write is billed in every replica: eu-central-1, us-east-1, us-west-2. Prices are those of us-east-1 in October 2026.
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestHomeThatCrawlsNothingHoldsAReplicaAndIsPointedOut(t *testing.T) {
	dir := folder(t, map[string]string{"a.yaml": news + "shards: [{geo: de, region: eu-central-1}]"})
	crawls, err := loadCrawls(filepath.Join(dir, "a.yaml"), io.Discard)
	wantError(t, err)
	p := plan{settings: settings{home: "us-east-1"}, crawls: crawls}
	if regions, replicas := list(p.regions()), list(p.replicas()); regions != "eu-central-1" || replicas != "eu-central-1, us-east-1" {
		t.Errorf("functions in %s, replicas in %s", regions, replicas)
	}
	var notes strings.Builder
	printCosts(&notes, p)
	if !strings.Contains(notes.String(), "no shard runs in us-east-1") {
		t.Errorf("no warning in:\n%s", &notes)
	}
}

func TestWriteCeilingGrowsWithTheBudgetsUnlessSet(t *testing.T) {
	p := twoCrawlPlan(t)
	p.crawls[0].WritesPerDay, p.crawls[1].WritesPerDay = 54_000_000, 54_000_000
	if got := p.writeCeiling(); got != 10_000 {
		t.Errorf("derived ceiling = %d, want 10000", got)
	}
	p.maxWriteUnits = 50
	if got := p.writeCeiling(); got != 50 {
		t.Errorf("set ceiling = %d, want 50", got)
	}
}

func TestDeploySaysThatNoFunctionReadsTheIntakeTopic(t *testing.T) {
	var notes strings.Builder
	_, err := loadCrawls(folder(t, map[string]string{"a.yaml": news + "intake: {kafka: {brokers: {secret: env:BROKERS}, topic: urls}}"}), &notes)
	wantError(t, err)
	if !strings.Contains(notes.String(), "no function reads the intake topic urls") {
		t.Errorf("the notes are %q", notes.String())
	}
}
