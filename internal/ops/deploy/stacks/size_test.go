package stacks

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
)

const (
	account        = "123456789012"
	longDeployment = "competitor-price-monitor-staging"
)

// asDeployed fills in a policy's references, with an ARN longer than any of the stack's for each of another resource.
func asDeployed(policy string) string {
	policy = regexp.MustCompile(`\{"Fn::GetAtt":\[[^\]]*\]\}`).ReplaceAllString(policy, `"`+strings.Repeat("x", 120)+`"`)
	return strings.NewReplacer(`{"Fn::Join":["",[`, "", `]]}`, "", `",{"Ref":"AWS::Partition"},"`, "aws", `",{"Ref":"AWS::AccountId"},"`, account).Replace(policy)
}

func crawlWithAccounts(accounts int) string {
	var text strings.Builder
	text.WriteString("name: members\nseeds: [https://shop.example/]\nshards: [{pool: members}]\npools:\n  members:\n" +
		`    login: {url: https://shop.example/login, form: {user: "{username}", pass: "{password}"}}` + "\n" +
		"    logged_out: {css: form}\n    accounts:\n")
	for i := range accounts {
		fmt.Fprintf(&text, "      - {name: a%d, secret: 'secretsmanager:shop/account-%[1]d'}\n", i)
	}
	return text.String()
}

// No emulator enforces these limits. Synthesis takes seconds, so they share one.
func TestLargeDeploymentFitsTheLimitsOfAWS(t *testing.T) {
	const accounts = 300
	files := map[string]string{"members.yaml": crawlWithAccounts(accounts)}
	s := synthesise(t, object{
		"crawls": folder(t, files), "deployment": longDeployment, "account": account,
		"vpc": object{east: object{"subnets": []any{"subnet-0a1b2c3d"}, "securityGroup": "sg-0a1b2c3d"}},
	})
	region := s.template(t, longDeployment+"-"+east)

	t.Run("every secret is granted, in policies that IAM takes", func(t *testing.T) {
		granted := 0
		for limit, policies := range map[int][]string{
			10_240: region.values("AWS::IAM::Role", "Policies"), 6144: region.values("AWS::IAM::ManagedPolicy", "PolicyDocument"),
		} {
			for _, policy := range policies {
				granted += strings.Count(policy, ":secret:shop/account-")
				if size := len(asDeployed(policy)); size > limit {
					t.Errorf("a policy has %d characters, and IAM takes %d", size, limit)
				}
			}
		}
		attached := strings.Count(strings.Join(region.values("AWS::IAM::Role", "ManagedPolicyArns"), ""), `"Ref":"fetchpolicy`)
		region.has(attached, "AWS::IAM::ManagedPolicy", object{})
		if granted != accounts {
			t.Errorf("%d secrets are granted, want %d", granted, accounts)
		}
	})
	// The CDK lets a stack that names its account refer only to stacks that name the same.
	t.Run("the stacks have the account that was given", func(t *testing.T) {
		for _, stack := range *s.Synth(nil).Stacks() {
			if got := *stack.Environment().Account; got != account {
				t.Errorf("%s has account %s", *stack.StackName(), got)
			}
		}
	})
}

func TestMoreSecretsThanARoleCanNameAreRefused(t *testing.T) {
	r := &regionStack{Stack: awscdk.NewStack(nil, nil, nil), region: east}
	var grants []grant
	for i := range 200 {
		grants = append(grants, grant{jsii.String(fmt.Sprint("arn:aws:secretsmanager:", strings.Repeat("x", 400), i)), []string{"secretsmanager:GetSecretValue"}})
	}
	r.newRole(deploy.Fetch, grants, false)
	refusal := assertions.Match_StringLikeRegexp(jsii.String("more than an IAM role can name"))
	if found := *assertions.Annotations_FromStack(r.Stack).FindError(jsii.String("*"), refusal); len(found) != 1 {
		t.Errorf("%d refusals", len(found))
	}
}

func TestPoliciesForPeopleFitIAMInEveryRegionThatAnAccountStartsWith(t *testing.T) {
	regions := strings.Fields("us-east-1 us-east-2 us-west-1 us-west-2 ca-central-1 sa-east-1 eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 " +
		"ap-south-1 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-southeast-1 ap-southeast-2")
	c := &crawl.Crawl{Browser: deploy.ManagedSecret + "browser", Outputs: []crawl.Output{{}}}
	for _, region := range regions {
		c.Shards = append(c.Shards, crawl.Shard{Region: region})
	}
	// The second is about the longest name that leaves each region's bucket a pattern of its own.
	for _, name := range []deploy.Deployment{longDeployment, "price-monitor-prod"} {
		stack := awscdk.NewStack(nil, nil, nil)
		addPolicies(stack, plan{settings: settings{home: east, deployment: name}, crawls: []*crawl.Crawl{c}})
		policies := template{assertions.Template_FromStack(stack, nil), t}.values("AWS::IAM::ManagedPolicy", "PolicyDocument")
		if len(policies) != 2 {
			t.Errorf("%d policies", len(policies))
		}
		for _, policy := range policies {
			if size := len(asDeployed(policy)); size > 6144 {
				t.Errorf("a policy has %d characters: %s", size, asDeployed(policy))
			}
		}
	}
}

func TestBucketsOfDeploymentsWithLongNamesAreToldApart(t *testing.T) {
	// These are the names that CloudFormation makes: 36 characters of the stack's, the logical ID, and twelve at random.
	const own, other = "competitor-price-monitor-staging-us--blobsd4b864af-abcdefghijkl", "competitor-price-monitor-prod-us-eas-blobsd4b864af-abcdefghijkl"
	pattern := plan{settings: settings{deployment: longDeployment}}.bucketPattern("aws", east)
	matcher := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$")
	if !matcher.MatchString("arn:aws:s3:::"+own) || matcher.MatchString("arn:aws:s3:::"+other) {
		t.Errorf("the pattern is %s", pattern)
	}
}
