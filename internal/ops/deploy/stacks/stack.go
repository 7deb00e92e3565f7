package stacks

import (
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/ops/deploy/deployed"
)

const day = 24 * time.Hour

// newStack pins the region. Unless the settings name an account, it is that of the caller's credentials.
func newStack(scope constructs.Construct, p plan, name, region, description string) awscdk.Stack {
	env := &awscdk.Environment{Region: &region}
	if p.account != "" {
		env.Account = &p.account
	}
	stack := awscdk.NewStack(scope, &name, &awscdk.StackProps{
		// A stage would put its own name first.
		StackName:   &name,
		Env:         env,
		Description: &description,
	})
	output(stack, deployed.Home, &p.home)
	addTags(stack, p.tags)
	return stack
}

func output(stack awscdk.Stack, name string, value *string) {
	awscdk.NewCfnOutput(stack, &name, &awscdk.CfnOutputProps{Value: value})
}

func outputList(stack awscdk.Stack, name string, values []string) {
	output(stack, name, jsii.String(strings.Join(values, ",")))
}

// name gives a resource the deployment's prefix.
func (p plan) name(resource string) *string { return jsii.String(p.deployment.Name(resource)) }

func duration(d time.Duration) awscdk.Duration {
	return awscdk.Duration_Seconds(jsii.Number(d.Seconds()))
}
