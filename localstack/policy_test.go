package localstack_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/testing/emulator/lambdas"
)

// statement is one of a template's. Action and Resource are each a value or a list.
type statement struct {
	Effect           string
	Action, Resource any
	Condition        map[string]any
}

// permission is one action on the resources that match an IAM pattern.
type permission struct{ action, resource string }

// permissions lists what the template allows a function's role.
func (s stack) permissions(t *testing.T, function string) []permission {
	t.Helper()
	role := s.Resources[s.function(t, function).Properties.Role["Fn::GetAtt"][0]]
	var allowed []permission
	for _, policy := range role.Properties.Policies {
		if slices.ContainsFunc(policy.PolicyDocument.Statement, func(st statement) bool { return st.Effect != "Allow" || st.Condition != nil }) {
			t.Fatalf("this check reads only plain Allow statements, not %+v", policy)
		}
		allowed = append(allowed, s.allowedBy(t, policy.PolicyDocument.Statement)...)
	}
	return allowed
}

func (s stack) allowedBy(t *testing.T, statements []statement) (allowed []permission) {
	t.Helper()
	for _, st := range statements {
		for _, action := range asList(st.Action) {
			for _, resource := range asList(st.Resource) {
				allowed = append(allowed, permission{s.resolve(t, action), s.resolve(t, resource)})
			}
		}
	}
	return allowed
}

func asList(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

// arn spells a resource as IAM sees it.
func arn(service, region, name string) string {
	switch service {
	case "s3":
		return "arn:aws:s3:::" + name
	case "dynamodb":
		name = "table/" + name
	case "secretsmanager":
		name = "secret:" + name + "-a1B2c3"
	case "logs":
		name = "log-group:" + name + ":*"
	}
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, emulatedAccount, name)
}

// needs lists what IAM would ask of a call. One whose resource is unknown needs "*".
func needs(call lambdas.Call) []permission {
	action := call.Service + ":" + call.Operation
	if call.Service == "sqs" {
		action = strings.TrimSuffix(action, "Batch")
	}
	if len(call.Resources) == 0 {
		return []permission{{action, "*"}}
	}
	var needed []permission
	for _, name := range call.Resources {
		needed = append(needed, permission{action, arn(call.Service, call.Region, name)})
	}
	return needed
}

func (p permission) covers(need permission) bool {
	if p.action != need.action {
		return false
	}
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(p.resource))
	return regexp.MustCompile("^" + pattern + "$").MatchString(need.resource)
}

// denied lists what the calls need and the permissions do not allow.
func denied(allowed []permission, calls []lambdas.Call) []permission {
	refused := map[permission]bool{}
	for _, call := range calls {
		for _, need := range needs(call) {
			refused[need] = true
		}
	}
	maps.DeleteFunc(refused, func(need permission, _ bool) bool {
		return slices.ContainsFunc(allowed, func(p permission) bool { return p.covers(need) })
	})
	return slices.Collect(maps.Keys(refused))
}

func callsBy(calls []lambdas.Call, function, region string) []lambdas.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(c lambdas.Call) bool {
		return c.Caller.Function != function || c.Caller.Region != region
	})
}

// checkPolicies holds each call against its role's policy, as no emulator does.
func checkPolicies(t *testing.T, s stack, calls []lambdas.Call) {
	for _, function := range []string{lambdas.Claim, lambdas.Fetch, lambdas.Store, lambdas.Deliver} {
		if len(callsBy(calls, function, s.cfg.Region)) == 0 {
			continue
		}
		for _, need := range denied(s.permissions(t, function), callsBy(calls, function, s.cfg.Region)) {
			t.Errorf("%s in %s would be denied %s on %s", function, s.cfg.Region, need.action, need.resource)
		}
	}
}

// checkPoliciesCanRefuse gives each function's calls the role of another.
func checkPoliciesCanRefuse(t *testing.T, s stack, calls []lambdas.Call) {
	for function, other := range map[string]string{lambdas.Claim: lambdas.Fetch, lambdas.Fetch: lambdas.Store, lambdas.Store: lambdas.Claim} {
		own := slices.DeleteFunc(callsBy(calls, function, s.cfg.Region), func(c lambdas.Call) bool { return c.Caller.EventSource })
		if len(denied(s.permissions(t, other), own)) == 0 {
			t.Errorf("the role of %s allows all %d calls of %s", other, len(own), function)
		}
	}
}

// The secrets that a test on a rig may name.
const (
	keySecret     = "shop/key"
	accountSecret = "shop/account"
	browserSecret = "browser"
)

// synthesise returns the template of the home region for a crawl that names those secrets.
func synthesise(dir string) ([]byte, error) {
	file, out := filepath.Join(dir, "secrets.yaml"), filepath.Join(dir, "cdk.out")
	text := fmt.Appendf(nil, `name: secrets
seeds: [https://shop.example/]
headers: {X-Api-Key: {secret: "secretsmanager:%s"}}
shards: [{pool: members}]
pools:
  members:
    login: {url: https://shop.example/login, form: {user: "{username}", pass: "{password}"}}
    logged_out: {css: form}
    accounts: [{name: first, secret: "secretsmanager:%s"}]
render: [app]
outputs: [{name: hook, webhook: "https://hooks.example/"}]
browser: {secret: "secretsmanager:%s"}
`, keySecret, accountSecret, browserSecret)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, err
	}
	app := exec.Command("go", "run", "trawl/infra")
	app.Env = append(cleanEnv(), "CDK_OUTDIR="+out,
		fmt.Sprintf(`CDK_CONTEXT_JSON={"crawls": %q, "home": %q, "arch": %q, "deployed": "none"}`, file, home, runtime.GOARCH))
	if output, err := app.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("synthesise: %w\n%s", err, output)
	}
	return os.ReadFile(filepath.Join(out, "trawl-"+home+".template.json"))
}

// rigStack is the stack that a rig stands in for.
func rigStack(t *testing.T) stack {
	t.Helper()
	template, err := built.template()
	must(t, err)
	s := stack{cfg: aws.Config{Region: home}, physical: map[string]string{}}
	must(t, json.Unmarshal(template, &s))
	for id, r := range s.Resources {
		if r.Type == "AWS::S3::Bucket" {
			s.physical[id] = lambdas.Bucket
		}
	}
	return s
}

func TestPolicyCheckTellsActionsAndResourcesApart(t *testing.T) {
	const here, there = "us-east-1", "eu-central-1"
	allowed := []permission{
		{"dynamodb:Query", arn("dynamodb", here, "trawl-frontier")},
		{"sqs:SendMessage", arn("sqs", here, "trawl-fetch")},
		{"s3:PutObject", "arn:aws:s3:::blobs/spill/*"},
		{"secretsmanager:GetSecretValue", "arn:aws:secretsmanager:" + here + ":" + emulatedAccount + ":secret:shop-??????"},
	}
	for call, want := range map[string]bool{
		"dynamodb Query " + here + " trawl-frontier":               true,
		"dynamodb Query " + there + " trawl-frontier":              false,
		"dynamodb Query " + here + " trawl-frontier/index/due":     false,
		"dynamodb Query " + here + " trawl-frontier trawl-records": false,
		"dynamodb Query " + here:                                   false,
		"dynamodb Scan " + here + " trawl-frontier":                false,
		"sqs SendMessageBatch " + here + " trawl-fetch":            true,
		"sqs SendMessage " + here + " trawl-fetch-dead":            false,
		"s3 PutObject " + here + " blobs/spill/a/b":                true,
		"s3 PutObject " + here + " blobs/archive/a":                false,
		"secretsmanager GetSecretValue " + here + " shop":          true,
		"secretsmanager GetSecretValue " + here + " shop-admin":    false,
	} {
		words := strings.Fields(call)
		made := lambdas.Call{Service: words[0], Operation: words[1], Region: words[2], Resources: words[3:]}
		if got := len(denied(allowed, []lambdas.Call{made})) == 0; got != want {
			t.Errorf("%s: allowed is %v, want %v", call, got, want)
		}
	}
}
