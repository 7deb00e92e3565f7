package stacks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
)

const lookUpTimeout = 20 * time.Second

// lookUp finds the deployment that touches one of the plan's regions, or the caller's own.
func lookUp(ctx context.Context, p plan) (existing, error) {
	// The CDK sets this only when it has credentials that work. Without them, giving
	// up here keeps the synth from waiting on the network.
	account := os.Getenv("CDK_DEFAULT_ACCOUNT")
	if account == "" {
		return existing{}, errors.New("the CDK found no AWS credentials")
	}
	if p.account != "" && p.account != account {
		return existing{}, fmt.Errorf("context account is %s, and the credentials are those of %s", p.account, account)
	}
	regions := p.replicas()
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
	return readDeployment(ctx, deployed.CloudFormation(cfg), p.deployment, regions)
}

func readDeployment(ctx context.Context, read deployed.Reader, d deploy.Deployment, regions []string) (existing, error) {
	home, err := read.FindHome(ctx, d, regions)
	if err != nil || home == "" {
		return existing{}, err
	}
	data, err := read(ctx, home, d.DataStack())
	if err != nil || data.Outputs[deployed.Replicas] == "" {
		return existing{}, err
	}
	now := existing{home: home, replicas: data.List(deployed.Replicas), settings: data.List(deployed.Settings)}
	for _, region := range now.replicas {
		stack, err := read(ctx, region, d.RegionStack(region))
		if err != nil {
			return existing{}, err
		}
		if len(stack.Outputs) > 0 {
			now.running = append(now.running, region)
		}
	}
	return now, nil
}
