package stacks

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
)

const dataStackName = "trawl-data"

type object = map[string]any

// synthesised is the app of twoCrawls. The suite in localstack/ compiles the real functions.
type synthesised struct {
	awscdk.App
}

func synthesise(t *testing.T, more object) synthesised {
	t.Helper()
	given := object{"home": east, "crawls": twoCrawls(t), "deployed": "none"}
	maps.Copy(given, more)
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: jsii.String(t.TempDir())})
	placeholder := func(_ context.Context, function, arch, file string) error {
		return os.WriteFile(file, []byte(function+" "+arch), 0o600)
	}
	_, err := add(t.Context(), app, Options{Settings: given, Version: "1.2.3", Notes: io.Discard}, placeholder)
	wantError(t, err)
	app.Synth(nil)
	return synthesised{app}
}

func (s synthesised) stack(name string) awscdk.Stack {
	return awscdk.Stack_Of(s.Node().FindChild(&name))
}

// template lets a test pass plain strings to the CDK's assertions, which panic when they fail.
type template struct {
	assertions.Template
	t *testing.T
}

func (s synthesised) template(t *testing.T, stack string) template {
	return template{assertions.Template_FromStack(s.stack(stack), nil), t}
}

// has checks how many resources of a kind have these properties.
func (tp template) has(count int, kind string, properties object) {
	tp.t.Helper()
	if found := len(*tp.FindResources(&kind, object{"Properties": properties})); found != count {
		tp.t.Errorf("%d of %s have %v, want %d", found, kind, properties, count)
	}
}

// values lists one property of every resource of a kind, as sorted JSON.
func (tp template) values(kind, property string) []string {
	var values []string
	for _, resource := range *tp.FindResources(&kind, nil) {
		value := (*resource)["Properties"].(object)[property]
		text, isText := value.(string)
		if !isText {
			encoded, _ := json.Marshal(value)
			text = string(encoded)
		}
		values = append(values, text)
	}
	slices.Sort(values)
	return values
}

func like(pattern object) any { return assertions.Match_ObjectLike(&pattern) }

// Synthesis takes seconds, so these tests share one.
func TestDefaultStacks(t *testing.T) {
	s := synthesise(t, nil)
	t.Run("each named region has a stack that waits for the tables", s.testStacks)
	t.Run("global tables are protected in every replica", s.testGlobalTables)
	t.Run("functions fit a new account", s.testFunctions)
	t.Run("every queue has a dead-letter queue", s.testQueues)
	t.Run("the bucket is private and expires", s.testBucket)
	t.Run("crawls travel in each zip", s.testZips)
	t.Run("nothing is granted on a wildcard", s.testNoWildcards)
	t.Run("only fetch reads secrets", s.testSecrets)
	t.Run("alarms exist where the crawl may run", s.testAlarms)
	t.Run("failing functions and lagging tables raise alarms", s.testFailureAlarms)
	t.Run("people reach no secret and no other region", s.testPeople)
	t.Run("cfn-lint finds nothing", s.testLint)
	t.Run("cdk-nag finds nothing unexplained", s.testNag)
}

func (s synthesised) testStacks(t *testing.T) {
	got := map[string]string{}
	for _, stack := range *s.Synth(nil).Stacks() {
		got[*stack.StackName()] = *stack.Environment().Region
	}
	want := map[string]string{"trawl-data": east, "trawl-" + east: east, "trawl-" + west: west, "trawl-" + frankfurt: frankfurt}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if needs := *s.stack("trawl-" + west).Dependencies(); len(needs) != 1 || *needs[0].StackName() != dataStackName {
		t.Errorf("a region's stack depends on %v", needs)
	}
}

func (s synthesised) testGlobalTables(t *testing.T) {
	const kind = "AWS::DynamoDB::GlobalTable"
	data := s.template(t, dataStackName)
	replica := func(region string) any {
		return like(object{
			"Region": region, "DeletionProtectionEnabled": true,
			"PointInTimeRecoverySpecification": object{"PointInTimeRecoveryEnabled": true},
		})
	}
	ceiling := object{"MaxWriteRequestUnits": 1000}
	data.has(4, kind, object{
		"BillingMode":                     "PAY_PER_REQUEST",
		"Replicas":                        []any{replica(frankfurt), replica(west), replica(east)},
		"TimeToLiveSpecification":         object{"AttributeName": "expires", "Enabled": true},
		"WriteOnDemandThroughputSettings": ceiling,
	})
	data.has(1, kind, object{"TableName": "trawl-frontier", "GlobalSecondaryIndexes": []any{like(object{
		"IndexName": "due", "Projection": object{"ProjectionType": "KEYS_ONLY"}, "WriteOnDemandThroughputSettings": ceiling,
	})}})
	if retained := len(*data.FindResources(jsii.String(kind), object{"DeletionPolicy": "Retain"})); retained != 4 {
		t.Errorf("%d tables outlive the stack, want 4", retained)
	}
	data.has(1, "AWS::CloudWatch::Dashboard", object{})
	s.template(t, "trawl-"+west).has(1, "AWS::DynamoDB::Table", object{
		"TableName": "trawl-sessions", "TimeToLiveSpecification": object{"Enabled": true}, "OnDemandThroughput": ceiling,
	})
}

func (s synthesised) testFunctions(t *testing.T) {
	region := s.template(t, "trawl-"+frankfurt)
	region.has(3, "AWS::Lambda::Function", object{
		"Runtime": "provided.al2023", "Architectures": []any{"arm64"}, "ReservedConcurrentExecutions": assertions.Match_Absent(),
		"Environment": object{"Variables": object{deploy.EnvHomeRegion: east, deploy.EnvReplicas: "3"}},
	})
	region.has(3, "AWS::Logs::LogGroup", object{"RetentionInDays": 30})
	region.has(3, "AWS::Lambda::EventSourceMapping", object{
		"FunctionResponseTypes": []any{"ReportBatchItemFailures"}, "MaximumBatchingWindowInSeconds": assertions.Match_Absent(),
	})
	region.has(1, "AWS::Events::Rule", object{
		"ScheduleExpression": "rate(1 minute)",
		"Targets":            []any{like(object{"RetryPolicy": like(object{"MaximumRetryAttempts": 0})})},
	})
	region.has(1, "AWS::Lambda::EventInvokeConfig", object{"MaximumRetryAttempts": 0})

	// A claim can overlap the next, so two run beside the event sources.
	atOnce := 2
	for _, scaling := range region.values("AWS::Lambda::EventSourceMapping", "ScalingConfig") {
		n, err := strconv.Atoi(strings.Trim(strings.TrimPrefix(scaling, `{"MaximumConcurrency":`), "}"))
		wantError(t, err)
		atOnce += n
	}
	if atOnce > 10 {
		t.Errorf("%d invocations can run at once, and a new account has 10", atOnce)
	}
}

func (s synthesised) testQueues(t *testing.T) {
	region := s.template(t, "trawl-"+east)
	region.has(6, "AWS::SQS::Queue", object{"SqsManagedSseEnabled": true, "MessageRetentionPeriod": 14 * 86400})
	for _, name := range []string{"fetch", "store", "intake"} {
		dead := assertions.Match_StringLikeRegexp(jsii.String("^" + name + "dead"))
		region.has(1, "AWS::SQS::Queue", object{
			"QueueName": "trawl-" + name, "VisibilityTimeout": 180,
			"RedrivePolicy": object{"deadLetterTargetArn": object{"Fn::GetAtt": []any{dead, "Arn"}}},
		})
	}
}

func (s synthesised) testBucket(t *testing.T) {
	s.template(t, "trawl-"+east).has(1, "AWS::S3::Bucket", object{
		"BucketEncryption": assertions.Match_AnyValue(),
		"PublicAccessBlockConfiguration": object{
			"BlockPublicAcls": true, "BlockPublicPolicy": true, "IgnorePublicAcls": true, "RestrictPublicBuckets": true,
		},
		"LifecycleConfiguration": object{"Rules": []any{
			like(object{"Prefix": "spill/", "ExpirationInDays": 15}),
			like(object{"Prefix": "archive/", "ExpirationInDays": 30}),
		}},
	})
}

func (s synthesised) testZips(t *testing.T) {
	roots, _ := filepath.Glob(filepath.Join(*s.Outdir(), "asset.*"))
	if len(roots) != 3 {
		t.Fatalf("assets: %v, want three for all regions", roots)
	}
	for _, root := range roots {
		file := filepath.Join(root, deploy.CrawlsDir, "shoes", "crawl.yaml")
		c, err := new(crawlfile.Loader).LoadBundled(filepath.Dir(file))
		wantError(t, err)
		if seeds := c.Shards[0].Seeds; seeds.Len() != 1 || seeds.Starts()[0] != "https://shop.example/" {
			t.Errorf("seeds in the zip: %v", seeds)
		}
		for path, want := range map[string]os.FileMode{file: 0o644, filepath.Join(root, "bootstrap"): 0o755} {
			info, err := os.Stat(path)
			wantError(t, err)
			if info.Mode().Perm() != want {
				t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
			}
		}
	}
}

func (s synthesised) testNoWildcards(t *testing.T) {
	region := s.template(t, "trawl-"+frankfurt)
	region.has(3, "AWS::IAM::Role", object{"ManagedPolicyArns": assertions.Match_Absent()})
	region.has(0, "AWS::IAM::Policy", object{})
	for _, policy := range region.values("AWS::IAM::Role", "Policies") {
		// Objects are granted by prefix; no other star may remain.
		rest := strings.NewReplacer("/spill/*", "", "/archive/*", "", "/files/*", "").Replace(policy)
		if strings.Contains(rest, "*") || strings.Contains(rest, east) || !strings.Contains(rest, ":dynamodb:"+frankfurt) {
			t.Errorf("policy reaches beyond its own region's resources: %s", policy)
		}
	}
}

func (s synthesised) testSecrets(t *testing.T) {
	for _, policy := range s.template(t, "trawl-"+west).values("AWS::IAM::Role", "Policies") {
		fetch := strings.Contains(policy, `"PolicyName":"fetch"`)
		if strings.Contains(policy, "GetSecretValue") != fetch || strings.Contains(policy, ":secret:shop/key-??????") != fetch {
			t.Errorf("policy: %s", policy)
		}
	}
}

func (s synthesised) testAlarms(t *testing.T) {
	const kind = "AWS::CloudWatch::Alarm"
	region := s.template(t, "trawl-"+west)
	want := []string{
		"trawl-fetch-dead-letters", "trawl-intake-dead-letters", "trawl-lag-to-" + frankfurt, "trawl-lag-to-" + east,
		"trawl-other-region-silent",
		"trawl-shoes-blocked", "trawl-shoes-budget-near", "trawl-shoes-budget-spent", "trawl-shoes-doubted",
		"trawl-shoes-expect-missed", "trawl-shoes-half-deleted", "trawl-shoes-host-failing", "trawl-shoes-id-collision",
		"trawl-shoes-no-records", "trawl-shoes-nothing-fetched", "trawl-shoes-page-over-budget",
		"trawl-shoes-stalled", "trawl-silent", "trawl-store-dead-letters",
	}
	want = distinct(append(want, "trawl-claim-errors", "trawl-fetch-errors", "trawl-store-errors", "trawl-throttled", "trawl-messages-failing"))
	if diff := cmp.Diff(want, region.values(kind, "AlarmName")); diff != "" {
		t.Error(diff)
	}
	region.has(len(want), kind, object{"AlarmActions": []any{assertions.Match_AnyValue()}})
	region.has(1, kind, object{"MetricName": "Heartbeat", "TreatMissingData": "missing", "InsufficientDataActions": []any{assertions.Match_AnyValue()}, "ComparisonOperator": "LessThanThreshold"})
	region.has(1, kind, object{"AlarmName": "trawl-shoes-host-failing", "MetricName": "HostFailing", "TreatMissingData": "notBreaching"})
	region.has(12, kind, object{"Namespace": "trawl", "Dimensions": []any{object{"Name": "Crawl", "Value": "shoes"}}})
	if policy := region.values("AWS::SNS::TopicPolicy", "PolicyDocument"); !strings.Contains(policy[0], "cloudwatch.amazonaws.com") {
		t.Errorf("alarms may not publish: %s", policy)
	}
	home := s.template(t, "trawl-"+east)
	home.has(1, kind, object{"AlarmName": "trawl-news-stalled"})
	home.has(0, kind, object{"AlarmName": "trawl-news-expect-missed"})
}

func TestSettingsReachTheStack(t *testing.T) {
	s := synthesise(t, object{
		"fetchConcurrency": "64", "storeConcurrency": 16, "archiveDays": "7", "arch": "amd64", "alarmEmail": "ops@example.com",
	})
	region := s.template(t, "trawl-"+east)
	region.has(1, "AWS::Lambda::EventSourceMapping", object{"BatchSize": 1, "ScalingConfig": object{"MaximumConcurrency": 64}})
	region.has(1, "AWS::Lambda::Function", object{"Environment": object{"Variables": object{deploy.EnvFetchSlots: "64"}}})
	region.has(1, "AWS::Lambda::EventSourceMapping", object{"BatchSize": 10, "ScalingConfig": object{"MaximumConcurrency": 16}})
	region.has(3, "AWS::Lambda::Function", object{"Architectures": []any{"x86_64"}})
	region.has(1, "AWS::SNS::Subscription", object{"Protocol": "email", "Endpoint": "ops@example.com"})
	region.has(1, "AWS::S3::Bucket", object{"LifecycleConfiguration": object{
		"Rules": assertions.Match_ArrayWith(&[]any{like(object{"Prefix": "archive/", "ExpirationInDays": 7})}),
	}})
}
