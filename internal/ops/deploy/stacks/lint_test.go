package stacks

import (
	"os/exec"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"

	"trawl/internal/testing/emulator"
)

func (s synthesised) testLint(t *testing.T) { s.lint(t, dataStackName, "trawl-"+frankfurt) }

func (s synthesised) lint(t *testing.T, stacks ...string) {
	for _, name := range stacks {
		stack := s.Synth(nil).GetStackByName(&name)
		// W3005 is a DependsOn that the CDK adds beside a reference which implies it.
		lint := exec.CommandContext(t.Context(), emulator.Tool(t, "cfn-lint"), "--ignore-checks", "W3005",
			"--regions", *stack.Environment().Region, "--template", *stack.TemplateFullPath())
		if output, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}

// accepted lists the findings that stand, by construct, each with its reason.
func accepted() map[string]*cdknag.NagPackSuppression {
	prefixes := &cdknag.NagPackSuppression{
		Id:        jsii.String("AwsSolutions-IAM5"),
		Reason:    jsii.String("Objects are named at run time, so they are granted by prefix within the stack's own bucket."),
		AppliesTo: &[]any{&cdknag.RegexAppliesTo{Regex: jsii.String(`/^Resource::<blobs\w+\.Arn>\/(spill|archive|files)\/\*$/`)}},
	}
	return map[string]*cdknag.NagPackSuppression{
		"claim-role": prefixes, "fetch-role": prefixes, "store-role": prefixes,
		"blobs": {
			Id:     jsii.String("AwsSolutions-S1"),
			Reason: jsii.String("The bucket is private; access logs would need a second bucket and add a line for each batch."),
		},
		"sessions": {
			Id:     jsii.String("AwsSolutions-DDB3"),
			Reason: jsii.String("It holds login cookies, which a new login replaces and which should not outlive their TTL in a backup."),
		},
	}
}

func (s synthesised) testNag(t *testing.T) {
	region := s.stack("trawl-" + frankfurt)
	for id, suppression := range accepted() {
		cdknag.NagSuppressions_AddResourceSuppressions(region.Node().FindChild(&id), &[]*cdknag.NagPackSuppression{suppression}, jsii.Bool(true))
	}
	for _, id := range []string{"read-policy", "operate-policy"} {
		cdknag.NagSuppressions_AddResourceSuppressions(s.stack(dataStackName).Node().FindChild(&id), &[]*cdknag.NagPackSuppression{{
			Id:     jsii.String("AwsSolutions-IAM5"),
			Reason: jsii.String("A condition closes the ARNs' open region, and CloudFormation chooses the ends of the buckets' and stacks' names."),
		}}, jsii.Bool(true))
	}
	findings := assertions.Match_StringLikeRegexp(jsii.String("AwsSolutions-|CdkNag"))
	check := func(stack awscdk.Stack) []string {
		pack := cdknag.NewAwsSolutionsChecks(&cdknag.NagPackProps{Reports: jsii.Bool(false)})
		for _, construct := range *stack.Node().FindAll("") {
			pack.Visit(construct)
		}
		notes := assertions.Annotations_FromStack(stack)
		var found []string
		for _, note := range append(*notes.FindError(jsii.String("*"), findings), *notes.FindWarning(jsii.String("*"), findings)...) {
			found = append(found, *stack.StackName()+": "+note.Entry.Data.(string)) //nolint:staticcheck // The assertions return no other type.
		}
		return found
	}
	for _, finding := range append(check(s.stack(dataStackName)), check(region)...) {
		t.Error(finding)
	}
	if len(check(s.stack("trawl-"+west))) == 0 {
		t.Error("cdk-nag finds nothing even where nothing is suppressed, so it has not run")
	}
}
