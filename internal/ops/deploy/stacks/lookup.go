package stacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"trawl/internal/ops/deploy"
)

// The outputs by which a later synth learns what is deployed. They are asked for
// afresh each time: the CDK's own lookups are cached, and would go stale.
const (
	outputHome     = "Home"
	outputReplicas = "Replicas"
)

const lookUpTimeout = 20 * time.Second

// lookUp finds the deployment that touches one of the regions, or the caller's own.
func lookUp(ctx context.Context, d deploy.Deployment, regions []string) (existing, error) {
	// The CDK sets this only when it has credentials that work. Without them, giving
	// up here keeps the synth from waiting on the network.
	account := os.Getenv("CDK_DEFAULT_ACCOUNT")
	if account == "" {
		return existing{}, errors.New("the CDK found no AWS credentials")
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(regions[0]), config.WithRetryMaxAttempts(2))
	if err != nil {
		return existing{}, err
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return existing{}, fmt.Errorf("%w (choose a profile with AWS_PROFILE, not --profile)", err)
	}
	if ours := aws.ToString(caller.Account); ours != account {
		return existing{}, fmt.Errorf("the CDK uses account %s and the environment %s; choose a profile with AWS_PROFILE, not --profile", account, ours)
	}
	if own := os.Getenv("CDK_DEFAULT_REGION"); own != "" && !slices.Contains(regions, own) {
		regions = append(slices.Clone(regions), own)
	}
	return readDeployment(ctx, cloudFormation{cfg}, d, regions)
}

// stackReader returns a stack's outputs, or none if there is no such stack.
type stackReader interface {
	outputs(ctx context.Context, region, stack string) (map[string]string, error)
}

func readDeployment(ctx context.Context, stacks stackReader, d deploy.Deployment, regions []string) (existing, error) {
	home, err := findHome(ctx, stacks, d, regions)
	if err != nil || home == "" {
		return existing{}, err
	}
	data, err := stacks.outputs(ctx, home, d.DataStack())
	if err != nil || data[outputReplicas] == "" {
		return existing{}, err
	}
	now := existing{home: home, replicas: strings.Split(data[outputReplicas], ",")}
	for _, region := range now.replicas {
		outputs, err := stacks.outputs(ctx, region, d.RegionStack(region))
		if err != nil {
			return existing{}, err
		}
		if len(outputs) > 0 {
			now.running = append(now.running, region)
		}
	}
	return now, nil
}

// findHome returns the home region from the first of trawl's stacks that exists, or "" if none does.
func findHome(ctx context.Context, stacks stackReader, d deploy.Deployment, regions []string) (string, error) {
	var failed error
	for _, region := range regions {
		for _, stack := range []string{d.DataStack(), d.RegionStack(region)} {
			outputs, err := stacks.outputs(ctx, region, stack)
			if home := outputs[outputHome]; home != "" {
				return home, nil
			}
			failed = cmp.Or(failed, err)
		}
	}
	return "", failed
}

type cloudFormation struct{ cfg aws.Config }

func (c cloudFormation) outputs(ctx context.Context, region, stack string) (map[string]string, error) {
	client := cloudformation.NewFromConfig(c.cfg, func(o *cloudformation.Options) { o.Region = region })
	reply, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	outputs := map[string]string{}
	// CloudFormation has no error code of its own for a missing stack.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && strings.Contains(refusal.ErrorMessage(), "does not exist") {
		return outputs, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read stack %s in %s: %w", stack, region, err)
	}
	for _, found := range reply.Stacks {
		for _, output := range found.Outputs {
			outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
		}
	}
	return outputs, nil
}
