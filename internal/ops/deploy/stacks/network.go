package stacks

import (
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl/crawlfile"
)

// network places a region's functions that reach outside AWS in a VPC of the user's.
type network struct {
	Subnets       []string `json:"subnets"`
	SecurityGroup string   `json:"securityGroup"`
}

// maxSubnets is Lambda's limit.
const maxSubnets = 16

var (
	subnetID        = regexp.MustCompile(`^subnet-([0-9a-f]{8}|[0-9a-f]{17})$`)
	securityGroupID = regexp.MustCompile(`^sg-([0-9a-f]{8}|[0-9a-f]{17})$`)
)

func (r *contextReader) vpc(key string) (networks map[string]network) {
	valid := r.object(key, &networks)
	for region, n := range networks {
		badSubnet := slices.ContainsFunc(n.Subnets, func(id string) bool { return !subnetID.MatchString(id) })
		valid = valid && crawlfile.IsRegion(region) && securityGroupID.MatchString(n.SecurityGroup) &&
			!badSubnet && len(n.Subnets) > 0 && len(n.Subnets) <= maxSubnets
	}
	if !valid {
		r.refuse(key, `the IDs of 1 to 16 subnets and a security group for each region, such as `+
			`{"us-east-1": {"subnets": ["subnet-0a1b2c3d"], "securityGroup": "sg-0a1b2c3d"}}`)
	}
	return networks
}

// join puts a function in the network. The IDs are used as they are, so synth looks nothing up.
func (n network) join(fn awslambda.Function) {
	fn.Node().DefaultChild().(awslambda.CfnFunction).SetVpcConfig(&awslambda.CfnFunction_VpcConfigProperty{
		SubnetIds:        jsii.Strings(distinct(n.Subnets)...),
		SecurityGroupIds: jsii.Strings(n.SecurityGroup),
	})
}

// networkStatements let Lambda manage the function's network interfaces, which it does in
// the function's role and on every resource. The function's own code is denied the same.
func networkStatements() []awsiam.PolicyStatement {
	actions := jsii.Strings("ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface", "ec2:DescribeNetworkInterfaces",
		"ec2:DescribeSubnets", "ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses")
	return []awsiam.PolicyStatement{
		awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: actions, Resources: jsii.Strings("*")}),
		awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
			Effect: awsiam.Effect_DENY, Actions: actions, Resources: jsii.Strings("*"),
			// Only calls from a function's code carry this key.
			Conditions: &map[string]any{"Null": map[string]any{"lambda:SourceFunctionArn": "false"}},
		}),
	}
}
