package stacks

import (
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"testing"
)

// A name that kept the default prefix would clash with the default deployment, or reach its data.
func (s synthesised) testNoDefaultName(t *testing.T) {
	// Descriptions say "trawl:" and "`trawl status`". A name goes on with a hyphen or an underscore, or ends.
	defaultName := regexp.MustCompile(`.{0,40}\btrawl[-_/"\\].{0,40}`)
	for _, stack := range *s.Synth(nil).Stacks() {
		encoded, err := json.Marshal(stack.Template())
		wantError(t, err)
		if found := defaultName.FindAll(encoded, -1); found != nil || !strings.HasPrefix(*stack.StackName(), "staging-") {
			t.Errorf("stack %s has %q", *stack.StackName(), found)
		}
	}
	s.template(t, "staging-data").has(1, "AWS::DynamoDB::GlobalTable", object{"TableName": "staging-records"})
}

func TestDeploymentOfTheEnvironmentIsNotPassedOverInSilence(t *testing.T) {
	t.Setenv("TRAWL_DEPLOYMENT", "staging")
	_, err := readSettings(object{"home": east}, io.Discard)
	wantError(t, err, "-c deployment=staging", "-c deployment=trawl")
	_, err = readSettings(object{"home": east, "deployment": "trawl"}, io.Discard)
	wantError(t, err)
	_, err = readSettings(object{"home": east, "deployment": "My_Staging"}, io.Discard)
	wantError(t, err, `"My_Staging"`, "lower-case")
}
