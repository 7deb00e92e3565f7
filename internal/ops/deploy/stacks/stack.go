package stacks

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

const day = 24 * time.Hour

// newStack pins the region and leaves the account to the caller's credentials.
func newStack(app awscdk.App, p plan, name, region, description string) awscdk.Stack {
	stack := awscdk.NewStack(app, &name, &awscdk.StackProps{
		Env:         &awscdk.Environment{Region: &region},
		Description: &description,
	})
	output(stack, outputHome, &p.home)
	return stack
}

func output(stack awscdk.Stack, name string, value *string) {
	awscdk.NewCfnOutput(stack, &name, &awscdk.CfnOutputProps{Value: value})
}

// name gives a resource the deployment's prefix.
func (p plan) name(resource string) *string { return jsii.String(p.deployment.Name(resource)) }

func duration(d time.Duration) awscdk.Duration {
	return awscdk.Duration_Seconds(jsii.Number(d.Seconds()))
}
