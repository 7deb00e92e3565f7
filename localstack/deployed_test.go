package localstack_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"trawl/internal/ops/deploy"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// stack is a region's stack as CloudFormation holds it.
type stack struct {
	cfg        aws.Config
	deployment deploy.Deployment
	Resources  map[string]resource
	// physical maps logical IDs to the names that they were given.
	physical map[string]string
}

type resource struct {
	Type       string
	Properties struct {
		FunctionName, QueueName, LogGroupName, ManagedPolicyName any
		PolicyDocument                                           struct{ Statement []statement }
		Code                                                     struct{ S3Bucket, S3Key any }
		Role                                                     map[string][]string
		Policies                                                 []struct {
			PolicyDocument struct{ Statement []statement }
		}
		Namespace, MetricName string
		Dimensions            []struct{ Name, Value any }
	}
}

func readStack(t *testing.T, endpoint string, d deploy.Deployment, region string) stack {
	t.Helper()
	s := readNamedStack(t, endpoint, d.RegionStack(region), region)
	s.deployment = d
	return s
}

func readNamedStack(t *testing.T, endpoint, stackName, region string) stack {
	t.Helper()
	s := stack{cfg: emulator.Config(endpoint, region), physical: map[string]string{}}
	client, name := cloudformation.NewFromConfig(s.cfg), &stackName
	template, err := client.GetTemplate(t.Context(), &cloudformation.GetTemplateInput{StackName: name})
	must(t, err)
	must(t, json.Unmarshal([]byte(*template.TemplateBody), &s))
	created, err := client.DescribeStackResources(t.Context(), &cloudformation.DescribeStackResourcesInput{StackName: name})
	must(t, err)
	for _, r := range created.StackResources {
		s.physical[aws.ToString(r.LogicalResourceId)] = aws.ToString(r.PhysicalResourceId)
	}
	return s
}

// function finds a function's resource by its name.
func (s stack) function(t *testing.T, name string) resource {
	t.Helper()
	for _, r := range s.Resources {
		if r.Type == "AWS::Lambda::Function" && r.Properties.FunctionName == name {
			return r
		}
	}
	t.Fatalf("the template has no function %s", name)
	return resource{}
}

func (s stack) owns(name string) bool { return strings.HasPrefix(name, s.deployment.Name("")) }

// takeOver reads the code, the environment and the wiring that were deployed, and
// turns off moto's own triggers, which would need Docker.
func (s stack) takeOver(t *testing.T) lambdas.Deployment {
	t.Helper()
	d := lambdas.Deployment{Region: s.cfg.Region, Functions: map[string]lambdas.Function{}, Scheduled: s.scheduled(t)}
	client := lambda.NewFromConfig(s.cfg)
	functions, err := client.ListFunctions(t.Context(), nil)
	must(t, err)
	for _, f := range functions.Functions {
		if !s.owns(*f.FunctionName) {
			continue
		}
		d.Functions[*f.FunctionName] = lambdas.Function{
			Name: *f.FunctionName, Dir: s.download(t, *f.FunctionName), Env: f.Environment.Variables,
			Timeout: time.Duration(*f.Timeout) * time.Second, MemoryMB: int(*f.MemorySize),
		}
	}
	mappings, err := client.ListEventSourceMappings(t.Context(), nil)
	must(t, err)
	for _, m := range mappings.EventSourceMappings {
		if !s.owns(lastPart(*m.FunctionArn)) {
			continue
		}
		if !slices.Contains(m.FunctionResponseTypes, lambdatypes.FunctionResponseTypeReportBatchItemFailures) {
			t.Fatalf("Lambda would ignore the failures reported for %s", *m.EventSourceArn)
		}
		d.Sources = append(d.Sources, lambdas.Source{
			Function: lastPart(*m.FunctionArn), QueueARN: *m.EventSourceArn, QueueURL: queueURL(t, s.cfg, lastPart(*m.EventSourceArn)),
			BatchSize: int(*m.BatchSize), Concurrency: int(*m.ScalingConfig.MaximumConcurrency),
		})
		_, err := client.UpdateEventSourceMapping(t.Context(), &lambda.UpdateEventSourceMappingInput{UUID: m.UUID, Enabled: aws.Bool(false)})
		must(t, err)
	}
	return d
}

// scheduled names the functions that the one rule invokes each minute.
func (s stack) scheduled(t *testing.T) (functions []string) {
	t.Helper()
	client := eventbridge.NewFromConfig(s.cfg)
	rules, err := client.ListRules(t.Context(), &eventbridge.ListRulesInput{NamePrefix: aws.String(s.deployment.Name(""))})
	must(t, err)
	if len(rules.Rules) != 1 || aws.ToString(rules.Rules[0].ScheduleExpression) != "rate(1 minute)" {
		t.Fatalf("rules: %+v, want one that fires each minute", rules.Rules)
	}
	targets, err := client.ListTargetsByRule(t.Context(), &eventbridge.ListTargetsByRuleInput{Rule: rules.Rules[0].Name})
	must(t, err)
	for _, target := range targets.Targets {
		functions = append(functions, lastPart(*target.Arn))
	}
	return functions
}

// download unpacks a function's zip from the CDK's assets bucket, with its file modes.
func (s stack) download(t *testing.T, function string) string {
	t.Helper()
	code := s.function(t, function).Properties.Code
	data := readObject(t, s.cfg, s.resolve(t, code.S3Bucket), s.resolve(t, code.S3Key))
	t.Logf("%s in %s: the zip is %.1f MB", function, s.cfg.Region, float64(len(data))/1e6)
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	dir := filepath.Join(t.TempDir(), function)
	must(t, os.CopyFS(dir, files))
	return dir
}

// emulatedAccount is the account of the dummy keys on moto.
const emulatedAccount = "123456789012"

// resolve evaluates the few intrinsic functions that the templates use.
func (s stack) resolve(t *testing.T, value any) string {
	t.Helper()
	if text, isText := value.(string); isText {
		return text
	}
	pseudo := map[string]string{"AWS::Partition": "aws", "AWS::AccountId": emulatedAccount}
	intrinsic, _ := value.(map[string]any)
	if name, isRef := intrinsic["Ref"].(string); isRef && pseudo[name] != "" {
		return pseudo[name]
	}
	if text, isSub := intrinsic["Fn::Sub"].(string); isSub {
		return os.Expand(text, func(name string) string { return pseudo[name] })
	}
	if join, isJoin := intrinsic["Fn::Join"].([]any); isJoin {
		var parts []string
		for _, part := range join[1].([]any) {
			parts = append(parts, s.resolve(t, part))
		}
		return strings.Join(parts, join[0].(string))
	}
	if attribute, isAttribute := intrinsic["Fn::GetAtt"].([]any); isAttribute && attribute[1] == "Arn" {
		id := attribute[0].(string)
		switch r := s.Resources[id]; r.Type {
		case "AWS::SQS::Queue":
			return arn("sqs", s.cfg.Region, s.resolve(t, r.Properties.QueueName))
		case "AWS::S3::Bucket":
			return arn("s3", s.cfg.Region, s.physical[id])
		case "AWS::Logs::LogGroup":
			return arn("logs", s.cfg.Region, s.resolve(t, r.Properties.LogGroupName))
		}
	}
	t.Fatalf("cannot resolve %v", value)
	return ""
}

func lastPart(arn string) string { return arn[strings.LastIndex(arn, ":")+1:] }

func queueURL(t *testing.T, cfg aws.Config, name string) string {
	t.Helper()
	reply, err := sqs.NewFromConfig(cfg).GetQueueUrl(t.Context(), &sqs.GetQueueUrlInput{QueueName: &name})
	must(t, err)
	return *reply.QueueUrl
}

func readObject(t *testing.T, cfg aws.Config, bucket, key string) []byte {
	t.Helper()
	cfg.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	object, err := s3.NewFromConfig(cfg).GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	must(t, err)
	defer object.Body.Close()
	data, err := io.ReadAll(object.Body)
	must(t, err)
	return data
}
