// Package deployed asks CloudFormation what an account holds of trawl. The stacks describe
// themselves in their outputs, which are read afresh each time: the CDK's own lookups would go stale.
package deployed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/smithy-go"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/awsconf"
)

// The outputs. Lists are separated by commas. The first release has only Home and Replicas.
const (
	// Home is on every stack.
	Home = "Home"
	// Replicas and Settings are on the data stack. Settings names those that were given.
	Replicas = "Replicas"
	Settings = "Settings"
	// Version, Concurrency and Crawls are on a region's stack. Crawls lists NAME=DIGEST.
	Version     = "Version"
	Concurrency = "Concurrency"
	Crawls      = "Crawls"
)

// Stack is what CloudFormation says of a stack. The zero value is one that does not exist.
type Stack struct {
	Status  string
	Outputs map[string]string
}

// List splits an output that is a list.
func (s Stack) List(output string) []string {
	return strings.FieldsFunc(s.Outputs[output], func(r rune) bool { return r == ',' })
}

// Reader describes a stack of a region.
type Reader func(ctx context.Context, region, stack string) (Stack, error)

// CloudFormation returns a Reader that asks AWS.
func CloudFormation(cfg aws.Config) Reader {
	return func(ctx context.Context, region, name string) (Stack, error) {
		client := cloudformation.NewFromConfig(cfg, func(o *cloudformation.Options) { o.Region = region })
		reply, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
		// CloudFormation has no error code of its own for a missing stack.
		if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.Contains(refusal.ErrorMessage(), "does not exist") {
			return Stack{}, nil
		}
		if err != nil {
			return Stack{}, fmt.Errorf("read stack %s in %s: %w", name, region, awsconf.Explain(err))
		}
		stack := Stack{Outputs: map[string]string{}}
		for _, found := range reply.Stacks {
			stack.Status = string(found.StackStatus)
			for _, output := range found.Outputs {
				stack.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
			}
		}
		return stack, nil
	}
}

// FindHome returns the home region from the first of the deployment's stacks that
// exists in one of the regions, or "" if none does.
func (read Reader) FindHome(ctx context.Context, d deploy.Deployment, regions []string) (string, error) {
	var failed error
	for _, region := range regions {
		for _, name := range []string{d.DataStack(), d.RegionStack(region)} {
			stack, err := read(ctx, region, name)
			if home := stack.Outputs[Home]; home != "" {
				return home, nil
			}
			failed = cmp.Or(failed, err)
		}
	}
	return "", failed
}
