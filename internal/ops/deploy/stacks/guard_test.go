package stacks

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy/deployed"
)

const east, west, frankfurt, tokyo = "us-east-1", "us-west-2", "eu-central-1", "ap-northeast-1"

func planIn(home, drop string, regions ...string) plan {
	c := &crawl.Crawl{Name: "shoes"}
	for _, region := range regions {
		c.Shards = append(c.Shards, crawl.Shard{Region: region})
	}
	return plan{settings: settings{home: home, dropRegion: drop}, crawls: []*crawl.Crawl{c}}
}

func TestChangesOfRegion(t *testing.T) {
	two := existing{home: east, replicas: []string{frankfurt, east}}
	running := existing{home: east, replicas: two.replicas, running: two.replicas}
	three := existing{home: east, replicas: []string{frankfurt, east, west}}
	for name, c := range map[string]struct {
		now  existing
		plan plan
		want []string
	}{
		"a first deploy creates many":      {existing{}, planIn(east, "", east, west, frankfurt, tokyo), nil},
		"nothing changes":                  {running, planIn(east, "", east, frankfurt), nil},
		"one is added":                     {running, planIn(east, "", east, frankfurt, west), nil},
		"two are added":                    {two, planIn(east, "", frankfurt, west, tokyo), []string{west, tokyo, "one an update"}},
		"one is dropped by accident":       {two, planIn(east, "", east), []string{"-c dropRegion=" + frankfurt}},
		"another is dropped than was said": {two, planIn(east, west, east), []string{"-c dropRegion=" + frankfurt}},
		"one is dropped on purpose":        {two, planIn(east, frankfurt, east), nil},
		"one is dropped while it runs":     {running, planIn(east, frankfurt, east), []string{"--stack-name trawl-" + frankfurt}},
		"two are dropped":                  {three, planIn(east, west, east), []string{west, frankfurt, "one region a deploy"}},
		"one is swapped for another":       {two, planIn(east, frankfurt, west), []string{west, frankfurt, "one an update"}},
		"the home moves":                   {two, planIn(frankfurt, "", east, frankfurt), []string{"set home to " + east}},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, checkChange(c.now, c.plan), c.want...) })
	}
}

// fakeStacks holds outputs by "region/stack". Tokyo cannot be reached.
type fakeStacks map[string]map[string]string

func (s fakeStacks) read(_ context.Context, region, stack string) (deployed.Stack, error) {
	if region == tokyo {
		return deployed.Stack{}, errors.New("no route to Tokyo")
	}
	return deployed.Stack{Outputs: s[region+"/"+stack]}, nil
}

func TestDeploymentIsFoundThroughAnyOfItsRegions(t *testing.T) {
	account := fakeStacks{
		east + "/trawl-data":              {deployed.Home: east, deployed.Settings: "home", deployed.Replicas: frankfurt + "," + east},
		frankfurt + "/trawl-" + frankfurt: {deployed.Home: east},
	}
	want := existing{home: east, replicas: []string{frankfurt, east}, running: []string{frankfurt}, settings: []string{"home"}}
	for _, regions := range [][]string{{east}, {tokyo, west, frankfurt}} {
		got, err := readDeployment(t.Context(), account.read, "", regions)
		wantError(t, err)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(want)); diff != "" {
			t.Errorf("through %v: %s", regions, diff)
		}
	}
}

func TestUnreachableRegionIsNotTakenForAnEmptyOne(t *testing.T) {
	_, err := readDeployment(t.Context(), fakeStacks{}.read, "", []string{east, tokyo})
	wantError(t, err, "no route")
}

func TestWithoutCredentialsTheGuardSaysThatItCouldNotCheck(t *testing.T) {
	t.Setenv("CDK_DEFAULT_ACCOUNT", "")
	var notes strings.Builder
	wantError(t, guard(t.Context(), planIn(east, "", east), &notes))
	if !strings.Contains(notes.String(), "could not check") {
		t.Errorf("notes: %q", &notes)
	}
}

func TestContextCanSayWhatIsDeployed(t *testing.T) {
	var notes strings.Builder
	p := planIn(east, "", east)
	var err error
	p.settings, err = readSettings(map[string]any{"home": east, "deployed": east + ", " + frankfurt}, &notes)
	wantError(t, err)
	wantError(t, guard(t.Context(), p, &notes), "-c dropRegion="+frankfurt)
}

func TestSettingThatADeployWouldDropIsPointedOut(t *testing.T) {
	first, err := readSettings(object{"home": east, "alarmEmail": "ops@example.com", "dropRegion": west}, io.Discard)
	wantError(t, err)
	next, err := readSettings(object{"home": east}, io.Discard)
	wantError(t, err)
	var notes strings.Builder
	warnOfLeftovers(existing{settings: first.given}, plan{settings: next}, &notes)
	if got := notes.String(); strings.Count(got, "warning") != 1 || !strings.Contains(got, "alarmEmail") {
		t.Errorf("notes: %s", got)
	}
}

func TestAnotherAccountIsNotTakenForTheOneThatIsDeployedTo(t *testing.T) {
	t.Setenv("CDK_DEFAULT_ACCOUNT", "210987654321")
	_, err := lookUp(t.Context(), plan{settings: settings{home: east, account: account}})
	wantError(t, err, account, "210987654321")
}
