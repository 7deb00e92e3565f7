package stacks

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.String("record", "", "write the stacks' names for the release with this `name`")

// CloudFormation replaces a resource whose logical ID, name or keys change, and a table's data with it.
func TestReleasedStacksKeepTheirResources(t *testing.T) {
	for name, crawlFile := range map[string]string{
		"one-region": "name: news\nseeds: [https://news.example/]\n",
		"two-regions": "name: shoes\nseeds: [https://shop.example/]\nshards: [{geo: us, failover: [us-west-2]}]\n" +
			"records: [{type: product, fields: {name: h1}, expect: {name: 95%}}]\n",
	} {
		t.Run(name, func(t *testing.T) {
			crawls := folder(t, map[string]string{"crawl.yaml": crawlFile})
			todays := synthesise(t, object{"crawls": crawls, "alarmEmail": "ops@example.com"}).identities(t)
			if *record != "" {
				dir := filepath.Join("testdata", "releases", *record)
				wantError(t, os.MkdirAll(dir, 0o755))
				wantError(t, os.WriteFile(filepath.Join(dir, name+".txt"), []byte(strings.Join(todays, "")), 0o644))
			}
			files, _ := filepath.Glob(filepath.Join("testdata", "releases", "*", name+".txt"))
			if len(files) == 0 {
				t.Fatal("testdata/releases holds no release")
			}
			for _, file := range files {
				released, err := os.ReadFile(file)
				wantError(t, err)
				for line := range strings.Lines(string(released)) {
					if !slices.Contains(todays, line) {
						t.Errorf("%s has this, and today's stacks do not: %s", file, line)
					}
				}
			}
		})
	}
}

// identities has a line for each output, each resource, and each property that names or keys a resource.
func (s synthesised) identities(t *testing.T) []string {
	var lines []string
	for _, stack := range *s.Synth(nil).Stacks() {
		encoded, err := json.Marshal(stack.Template())
		wantError(t, err)
		var parsed struct {
			Outputs   object
			Resources map[string]struct {
				Type       string
				Properties map[string]json.RawMessage
			}
		}
		wantError(t, json.Unmarshal(encoded, &parsed))
		for id := range parsed.Outputs {
			lines = append(lines, fmt.Sprintln(*stack.StackName(), id, "output"))
		}
		for id, resource := range parsed.Resources {
			lines = append(lines, fmt.Sprintln(*stack.StackName(), id, resource.Type))
			kind := resource.Type[strings.LastIndex(resource.Type, ":")+1:]
			for _, property := range []string{strings.TrimPrefix(kind, "Global") + "Name", "Name", "KeySchema"} {
				if value := resource.Properties[property]; value != nil {
					lines = append(lines, fmt.Sprintln(*stack.StackName(), id, property, string(value)))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func TestReleasedContextKeysKeepTheirMeaningsAndDefaults(t *testing.T) {
	show := func(s settings) string {
		c := plan{settings: s}.concurrency(s.home)
		return fmt.Sprintln(s.crawls, s.home, s.arch, s.alarmEmail, c.Fetch, c.Store, s.archiveDays, s.maxWriteUnits, s.dropRegion)
	}
	defaults, err := readSettings(object{"home": "us-east-1"}, io.Discard)
	wantError(t, err)
	if got, want := show(defaults), "crawls us-east-1 arm64  4 2 30 0 \n"; got != want || defaults.deployed != nil {
		t.Errorf("the defaults are %q, want %q", got, want)
	}

	var warnings strings.Builder
	given, err := readSettings(object{
		"crawls": "mine", "home": "eu-west-1", "arch": "amd64", "alarmEmail": "ops@example.com", "fetchConcurrency": "8",
		"storeConcurrency": "3", "archiveDays": "7", "maxWriteUnits": "500", "dropRegion": "us-west-2", "deployed": "eu-west-1,us-west-2",
	}, &warnings)
	wantError(t, err)
	if got, want := show(given), "mine eu-west-1 amd64 ops@example.com 8 3 7 500 us-west-2\n"; got != want || warnings.Len() > 0 {
		t.Errorf("the settings are %q, want %q; %s", got, want, &warnings)
	}
	if d := given.deployed; d == nil || d.home != "eu-west-1" || len(d.replicas) != 2 {
		t.Errorf("deployed is read as %+v", d)
	}
}
