package stacks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/state/bill"
)

func TestBillCountsTheAlarmsAndMemoryOfTheTemplates(t *testing.T) {
	for _, shards := range []string{
		"[{geo: us}, {geo: de, region: " + frankfurt + "}]",
		"[{geo: us, failover: [" + frankfurt + "]}]\noutputs: [{name: bus, sns: 'arn:aws:sns:us-east-1:123456789012:t'}]",
	} {
		text := []byte("name: c\nseeds: [a.example]\nrevisit: 1d\nrecords: [{type: p, fields: {a: b}, expect: {a: 90%}}]\nshards: " + shards)
		dir := t.TempDir()
		wantError(t, os.WriteFile(filepath.Join(dir, "c.yaml"), text, 0o600))
		c, err := new(crawlfile.Loader).Parse("c.yaml", text)
		wantError(t, err)
		s, watched := synthesise(t, object{"crawls": dir}), 0
		for _, region := range []string{east, frankfurt} {
			const kind = "AWS::CloudWatch::Alarm"
			stack := s.template(t, "trawl-"+region)
			for _, alarm := range *stack.FindResources(new(kind), nil) {
				metrics, _ := (*alarm)["Properties"].(map[string]any)["Metrics"].([]any)
				// An expression stands beside the metrics that it uses.
				watched += max(1, len(metrics)-1)
			}
			stack.has(1, "AWS::Lambda::Function", object{"FunctionName": "trawl-fetch", "MemorySize": 512})
			names := strings.Join(stack.values(kind, "AlarmName"), " ")
			if want := region == east || bill.FailsOver(c); strings.Contains(names, "trawl-c-blocked") != want || !strings.Contains(names, "trawl-c-budget-spent") {
				t.Errorf("with the shards %s, %s has the alarms %s", shards, region, names)
			}
		}
		if priced := bill.TariffOf(c, east, 2).AlarmMetrics(); priced != watched {
			t.Errorf("with the shards %s, alarms watch %d metrics, and %d are priced", shards, watched, priced)
		}
	}
}
