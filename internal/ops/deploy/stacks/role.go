package stacks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// IAM's limits, which no emulator or linter enforces on a policy that holds references.
const (
	// maxInlinePolicy is the characters of all a role's own policies together.
	maxInlinePolicy  = 10_240
	maxManagedPolicy = 6144
	// maxAttached is the default quota of managed policies on one role.
	maxAttached = 10
)

// policyReserve is the characters kept for a policy's frame, and for the statements of a VPC.
const policyReserve = 700

// newRole gives the role its policies as it is made, so that the function is never deployed before its
// permissions. The grants that do not fit inside it, as with a large pool of accounts, go into managed policies.
func (r *regionStack) newRole(function string, grants []grant, inVPC bool) awsiam.Role {
	parts := splitGrants(grants)
	if len(parts)-1 > maxAttached {
		awscdk.Annotations_Of(r.Stack).AddError(jsii.String(fmt.Sprintf(
			"%s in %s needs %d secrets, outputs and other resources, which is more than an IAM role can name; "+
				"move some crawls to a deployment of their own", function, r.region, len(grants))))
	}
	inline := statementsOf(parts[0])
	if inVPC {
		inline = append(inline, networkStatements()...)
	}
	props := &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
		InlinePolicies: &map[string]awsiam.PolicyDocument{
			function: awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &inline}),
		},
	}
	var attached []awsiam.IManagedPolicy
	for i, part := range parts[1:] {
		id := fmt.Sprintf("%s-policy-%d", function, i+1)
		attached = append(attached, awsiam.NewManagedPolicy(r.Stack, &id, &awsiam.ManagedPolicyProps{Statements: new(statementsOf(part))}))
		props.ManagedPolicies = &attached
	}
	return awsiam.NewRole(r.Stack, jsii.String(function+"-role"), props)
}

// splitGrants fills the role's own policy, and then as many managed ones as it takes.
func splitGrants(grants []grant) [][]grant {
	parts, room := [][]grant{nil}, maxInlinePolicy-policyReserve
	for _, g := range grants {
		if g.sizeAfter(parts[len(parts)-1]) > room {
			parts, room = append(parts, nil), maxManagedPolicy-policyReserve
		}
		last := len(parts) - 1
		room -= g.sizeAfter(parts[last])
		parts[last] = append(parts[last], g)
	}
	return parts
}

// sharesStatement reports whether the grant only adds a resource to the last statement of those before it.
func (g grant) sharesStatement(before []grant) bool {
	return len(before) > 0 && slices.Equal(g.actions, before[len(before)-1].actions)
}

// sizeAfter is at least the characters that the grant adds to a policy.
func (g grant) sizeAfter(before []grant) int {
	size := deployedSize(*g.resource) + len(`"",`)
	if !g.sharesStatement(before) {
		size += len(`{"Action":[""],"Effect":"Allow","Resource":[]},`) + len(strings.Join(g.actions, `","`))
	}
	return size
}

func statementsOf(grants []grant) (statements []awsiam.PolicyStatement) {
	for i, g := range grants {
		if !g.sharesStatement(grants[:i]) {
			statements = append(statements, awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: jsii.Strings(g.actions...)}))
		}
		statements[len(statements)-1].AddResources(g.resource)
	}
	return statements
}

// The CDK's stand-ins for what only CloudFormation knows: the account or the partition, and another resource's ARN.
var (
	accountToken = regexp.MustCompile(`\$\{Token\[AWS\.[^\]]*\]\}`)
	arnToken     = regexp.MustCompile(`\$\{Token\[[^\]]*\]\}`)
)

// deployedSize is at least the length that a text has once CloudFormation has filled it in.
func deployedSize(text string) int {
	const accountLength, longestARN = 12, 130
	text = accountToken.ReplaceAllLiteralString(text, strings.Repeat("0", accountLength))
	return len(arnToken.ReplaceAllLiteralString(text, strings.Repeat("0", longestARN)))
}
