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

// physicalName names a queue, a function or an alarm. Names are fixed, so that the
// docs and other systems can spell them.
func physicalName(name string) *string { return jsii.String("trawl-" + name) }

func duration(d time.Duration) awscdk.Duration {
	return awscdk.Duration_Seconds(jsii.Number(d.Seconds()))
}
