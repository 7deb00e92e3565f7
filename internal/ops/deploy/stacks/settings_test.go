package stacks

import (
	"io"
	"strings"
	"testing"
)

func TestNumbersComeAsJSONOrAsText(t *testing.T) {
	s, err := readSettings(map[string]any{"home": "eu-west-1", "fetchConcurrency": "64", "maxWriteUnits": 2e6}, io.Discard)
	wantError(t, err)
	if s.home != "eu-west-1" || s.fetchConcurrency != 64 || s.maxWriteUnits != 2_000_000 {
		t.Errorf("got %+v", s)
	}
}

func TestBadSettingsAreAllReported(t *testing.T) {
	_, err := readSettings(map[string]any{
		"home": "Virginia", "arch": "x86", "alarmEmail": "a@example.com,b@example.com", "fetchConcurrency": "1",
		"storeConcurrency": "many", "archiveDays": 1.5, "maxWriteUnits": "0", "dropRegion": true, "deployed": "us-east-1;us-west-2",
	}, io.Discard)
	wantError(t, err, `home is "Virginia"`, "-c arch=", "-c alarmEmail=", "from 2 to 1000", "-c storeConcurrency=",
		"-c archiveDays=", "-c maxWriteUnits=", "-c dropRegion=", "-c deployed=")
}

func TestHomeNeverFollowsTheCallersRegion(t *testing.T) {
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("CDK_DEFAULT_REGION", "eu-west-1")
	_, err := readSettings(nil, io.Discard)
	wantError(t, err, "-c home=")
}

func TestMisspeltSettingIsPointedOut(t *testing.T) {
	var notes strings.Builder
	_, err := readSettings(map[string]any{"home": "us-east-1", "fetchConcurency": "8", "aws:cdk:bundling-stacks": "*"}, &notes)
	wantError(t, err)
	if got := notes.String(); strings.Count(got, "warning") != 1 || !strings.Contains(got, `"fetchConcurency"`) {
		t.Errorf("notes: %s", got)
	}
}
