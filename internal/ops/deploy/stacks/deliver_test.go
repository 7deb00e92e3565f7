package stacks

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
)

func crawlWithOutputs(t *testing.T, outputs string) string {
	t.Helper()
	dir := t.TempDir()
	wantError(t, os.WriteFile(filepath.Join(dir, "quiet.yaml"), []byte("name: quiet\nseeds: [https://news.example/]"), 0o600))
	text := "name: shoes\nseeds: [https://shop.example/]\nshards: [{region: " + frankfurt + "}]\nrecords: [{preset: product}]\noutputs:\n" + outputs
	wantError(t, os.WriteFile(filepath.Join(dir, "shoes.yaml"), []byte(text), 0o600))
	return dir
}

func TestStacksOfACrawlWithOutputs(t *testing.T) {
	s := synthesise(t, object{"crawls": crawlWithOutputs(t, `
  - {name: hook, webhook: 'https://hooks.example/', sign: {secret: 'secretsmanager:hook/key'}}
  - {name: lake, files: 's3://lake/prices'}
  - {name: raw-lake, files: 's3://lake/raw/', format: jsonl}
  - {name: bus, sqs: 'https://sqs.us-west-2.amazonaws.com/210987654321/prices'}
  - {name: topic, sns: 'arn:aws:sns:us-east-1:123456789012:prices'}`)})
	region := s.template(t, "trawl-"+frankfurt)

	t.Run("deliver runs each minute, only where it is needed", func(t *testing.T) {
		region.has(1, "AWS::Lambda::Function", object{"FunctionName": "trawl-deliver", "Timeout": 55})
		region.has(1, "AWS::Events::Rule", object{"Targets": []any{assertions.Match_AnyValue(), assertions.Match_AnyValue()}})
		s.template(t, "trawl-"+east).has(3, "AWS::Lambda::Function", object{})
	})
	t.Run("the defaults still fit a new account", func(t *testing.T) {
		atOnce := 3 // Two claims overlap, and deliver ends within its minute.
		for _, scaling := range region.values("AWS::Lambda::EventSourceMapping", "ScalingConfig") {
			n, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(scaling))
			atOnce += n
		}
		if atOnce != 10 {
			t.Errorf("%d invocations can run at once, and a new account has 10", atOnce)
		}
	})
	t.Run("only deliver reaches the destinations, and nothing beyond them", func(t *testing.T) {
		named := []string{":s3:::lake/prices/*", ":s3:::lake/raw/*", ":sqs:us-west-2:210987654321:prices", "arn:aws:sns:us-east-1:123456789012:prices", "secret:hook/key-??????"}
		for _, policy := range region.values("AWS::IAM::Role", "Policies") {
			deliver := strings.Contains(policy, `"PolicyName":"deliver"`)
			// Long texts are read from its own bucket, and from the other region's.
			rest := strings.NewReplacer("trawl-"+east+"*-blobs*", "", "/files/*", "").Replace(policy)
			if deliver && (strings.Count(rest, "*") != 2 || strings.Count(policy, "/files/*") != 2) {
				t.Errorf("policy: %s", policy)
			}
			if slices.ContainsFunc(named, func(arn string) bool { return strings.Contains(policy, arn+`"`) != deliver }) {
				t.Errorf("policy: %s", policy)
			}
		}
	})
	t.Run("a stuck or silent output raises an alarm", func(t *testing.T) {
		region.has(1, "AWS::CloudWatch::Alarm", object{"AlarmName": "trawl-shoes-output-stuck", "InsufficientDataActions": assertions.Match_AnyValue()})
	})
	t.Run("each files output has a Glue table", func(t *testing.T) {
		data := s.template(t, dataStackName)
		for name, storage := range map[string]object{
			"shoes_lake_product": {
				"Location": "s3://lake/prices/product/", "Columns": assertions.Match_ArrayWith(&[]any{object{"Name": "price", "Type": "decimal(38,18)"}}),
			},
			"shoes_raw_lake_product": {"Location": "s3://lake/raw/product/"},
		} {
			data.has(1, "AWS::Glue::Table", object{"TableInput": like(object{"Name": name, "StorageDescriptor": like(storage)})})
		}
	})
	t.Run("cfn-lint finds nothing", s.testLint)
}

func TestOutputsThatCannotWorkOnLambdaAreRefused(t *testing.T) {
	for outputs, want := range map[string]string{
		"- {name: a, files: lake}":                                           "Lambda keeps no files",
		"- {name: a, sqs: {secret: 'secretsmanager:queue'}}":                 "write the address itself",
		"- {name: a, slack: {secret: 'env:SLACK'}}":                          `secret "env:SLACK" cannot be deployed`,
		"- {name: a, slack: 'https://a.example/', when: 'new.prise < 5'}":    "shoes.yaml:6: when: unknown name",
		"- {name: a-b, files: 's3://one'}\n- {name: a.b, files: 's3://two'}": "both be the Glue table shoes_a_b_product",
	} {
		_, err := loadCrawls(crawlWithOutputs(t, outputs), io.Discard)
		wantError(t, err, want)
	}
}
