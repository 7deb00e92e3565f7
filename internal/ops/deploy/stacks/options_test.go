package stacks

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
)

// Synthesis takes seconds, so these settings share one. The crawl with outputs runs in Frankfurt.
func TestOptionalSettings(t *testing.T) {
	crawls := crawlWithOutputs(t, "  - {name: hook, webhook: 'https://hooks.example/'}\n  - {name: lake, files: 's3://lake/prices'}")
	var seeds strings.Builder
	for i := range 70_000 {
		fmt.Fprintf(&seeds, "https://shop%d.example/\n", i)
	}
	wantError(t, os.WriteFile(filepath.Join(crawls, "urls.csv"), []byte(seeds.String()), 0o600))
	wantError(t, os.WriteFile(filepath.Join(crawls, "large.yaml"), []byte("name: large\nseeds_file: urls.csv"), 0o600))
	s := synthesise(t, object{
		"crawls": crawls, "deployment": "staging", "tags": "team=data, cost-centre=42", "fetchConcurrency": 64, "maxWriteUnits": "none",
		"vpc": object{frankfurt: object{"subnets": []any{"subnet-0a1b2c3d", "subnet-1a1b2c3d"}, "securityGroup": "sg-0a1b2c3d"}},
	})
	region := s.template(t, "staging-"+frankfurt)
	const function = "AWS::Lambda::Function"

	t.Run("nothing keeps the default name", s.testNoDefaultName)
	t.Run("seeds of another region's crawl add memory", func(t *testing.T) {
		region.has(1, function, object{"FunctionName": "staging-claim", "MemorySize": 256 + 128})
		region.has(1, function, object{"FunctionName": "staging-deliver", "MemorySize": 1024 + 128})
	})
	t.Run("store is sized from fetch", func(t *testing.T) {
		region.has(1, "AWS::Lambda::EventSourceMapping", object{"BatchSize": 10, "ScalingConfig": object{"MaximumConcurrency": 32}})
	})
	t.Run("only the functions that reach outside AWS are in the VPC", func(t *testing.T) {
		network := object{"SubnetIds": []any{"subnet-0a1b2c3d", "subnet-1a1b2c3d"}, "SecurityGroupIds": []any{"sg-0a1b2c3d"}}
		region.has(2, function, object{"VpcConfig": network, "FunctionName": assertions.Match_StringLikeRegexp(jsii.String("fetch|deliver"))})
		region.has(2, function, object{"VpcConfig": assertions.Match_Absent()})
		s.template(t, "staging-"+east).has(3, function, object{"VpcConfig": assertions.Match_Absent()})
		for _, policy := range region.values("AWS::IAM::Role", "Policies") {
			inside := strings.Contains(policy, `"PolicyName":"fetch"`) || strings.Contains(policy, `"PolicyName":"deliver"`)
			if strings.Contains(policy, "ec2:CreateNetworkInterface") != inside || strings.Contains(policy, `"Deny"`) != inside {
				t.Errorf("policy: %s", policy)
			}
		}
	})
	t.Run("deliver has an alarm", func(t *testing.T) {
		region.has(1, "AWS::CloudWatch::Alarm", object{"AlarmName": "staging-deliver-errors"})
	})
	t.Run("the tables have no write maximum, as LocalStack needs", func(t *testing.T) {
		if data := spell(s.template(t, "staging-data").ToJSON()); strings.Contains(data, "OnDemandThroughput") {
			t.Error(data)
		}
	})
	t.Run("every resource that takes tags has them", s.testTags)
	t.Run("cfn-lint finds nothing", func(t *testing.T) { s.lint(t, "staging-data", "staging-"+frankfurt) })
}

func (s synthesised) testTags(t *testing.T) {
	untaggable := []string{
		"AWS::SQS::QueuePolicy", "AWS::S3::BucketPolicy", "AWS::SNS::TopicPolicy", "AWS::Lambda::Permission", "AWS::Lambda::EventInvokeConfig",
		"AWS::IAM::ManagedPolicy", "AWS::CloudWatch::Dashboard", "AWS::Glue::Database", "AWS::Glue::Table",
	}
	for _, stack := range *s.Synth(nil).Stacks() {
		if team := (*stack.Tags())["team"]; team == nil || *team != "data" {
			t.Errorf("stack %s is not tagged", *stack.StackName())
		}
		for id, resource := range stack.Template().(object)["Resources"].(object) {
			kind, want := resource.(object)["Type"].(string), 1
			if kind == "AWS::DynamoDB::GlobalTable" {
				want = 2 // Each replica has its own tags.
			}
			if !slices.Contains(untaggable, kind) && strings.Count(spell(resource), `{"Key":"cost-centre","Value":"42"}`) != want {
				t.Errorf("%s, a %s, is not tagged", id, kind)
			}
		}
	}
}

func TestBadTagsAccountsAndNetworksAreRefusedWithAnExample(t *testing.T) {
	for key, values := range map[string][]any{
		"tags":    {"team", "aws:team=data", object{"team": "a&b"}, object{"team": object{}}, []any{"team"}, `{"team": "data"`, object{"team": nil}, "team=a,Team=b"},
		"account": {"1234", 12345678901.0},
		"vpc": {
			"vpc-0a1b2c3d", object{east: object{"subnets": []any{"subnet-0a1b2c3d"}}}, object{"us-eats-1": object{"subnets": []any{"subnet-0a1b2c3d"}, "securityGroup": "sg-0a1b2c3d"}},
			object{east: object{"subnets": []any{"subnet-0a1b2c3d"}, "securityGroup": "sg-0a1b2c3d", "vpcId": "vpc-0a1b2c3d"}},
			object{east: object{"subnets": []any{"subnet-0a1b2c3d4e5f"}, "securityGroup": "sg-0a1b2c3d"}},
		},
	} {
		for _, value := range values {
			_, err := readSettings(object{"home": east, key: value}, io.Discard)
			wantError(t, err, "context "+key, "such as")
		}
	}
	s, err := readSettings(object{"home": east, "tags": object{"year": 2026.0}, "vpc": `{"us-east-1": {"subnets": ["subnet-0a1b2c3d"], "securityGroup": "sg-0a1b2c3d"}}`}, io.Discard)
	wantError(t, err)
	if s.tags["year"] != "2026" || s.vpc[east].SecurityGroup != "sg-0a1b2c3d" {
		t.Errorf("got %+v", s)
	}
}

func (s synthesised) testFailureAlarms(t *testing.T) {
	const kind = "AWS::CloudWatch::Alarm"
	region := s.template(t, "trawl-"+west)
	region.has(1, kind, object{"MetricName": "Errors", "Dimensions": []any{object{"Name": "FunctionName", "Value": "trawl-claim"}}})
	for name, expression := range map[string]string{
		"trawl-throttled": "MAX([claim, fetch, store])", "trawl-lag-to-" + east: "MAX([control, frontier, history, records])",
	} {
		region.has(1, kind, object{"AlarmName": name, "Metrics": assertions.Match_ArrayWith(&[]any{like(object{"Expression": expression})})})
	}
}

func (s synthesised) testPeople(t *testing.T) {
	policies := s.template(t, dataStackName).values("AWS::IAM::ManagedPolicy", "PolicyDocument")
	if len(policies) != 2 {
		t.Fatalf("%d managed policies", len(policies))
	}
	for _, policy := range policies {
		confined := strings.Count(policy, `"aws:RequestedRegion":["eu-central-1","us-east-1","us-west-2"]`) == strings.Count(policy, `"Effect"`)
		if !confined || strings.Contains(policy, "GetSecretValue") {
			t.Errorf("policy: %s", asDeployed(policy))
		}
	}
}
