package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secrettypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/state/regions"
)

const redeploy = "run `cdk deploy --all`"

// regionExam checks one region. This file has what a deploy needs, and running.go what is checked after one.
type regionExam struct {
	subject Subject
	home    string
	cfg     aws.Config
	found   findings
}

// run checks the region. crawls is false for a home that only holds the tables.
func (e *regionExam) run(ctx context.Context, crawls bool) {
	e.checkBootstrap(ctx)
	if e.cfg.Region == e.home {
		e.checkDataStack(ctx)
	}
	if !crawls {
		return
	}
	stack := e.checkStack(ctx, e.subject.Deployment.RegionStack(e.cfg.Region))
	e.checkConcurrency(ctx, stack)
	e.checkSecrets(ctx)
	if len(stack.Outputs) > 0 {
		e.checkVersion(stack)
		e.checkCrawlFile(stack)
		e.checkSchedule(ctx)
		e.checkDeadLetters(ctx)
	}
}

func (e *regionExam) checkBootstrap(ctx context.Context) {
	// oldestBootstrap is the version that the CDK's templates ask for.
	const check, oldestBootstrap = "bootstrap", 6
	stack, err := deployed.CloudFormation(e.cfg)(ctx, e.cfg.Region, "CDKToolkit")
	// An emulator or a customised template may state no version, which is no fault.
	version, unstated := strconv.Atoi(stack.Outputs["BootstrapVersion"])
	switch {
	case err != nil:
		e.found.unchecked(check, err)
	case stack.Status == "":
		e.found.add(Problem, check, "the CDK has no stack CDKToolkit here", "run `cdk bootstrap`")
	case stack.Status == "ROLLBACK_COMPLETE" || strings.HasSuffix(stack.Status, "_FAILED"):
		e.found.add(Problem, check, "CDKToolkit is "+stack.Status, "run `cdk bootstrap`")
	case unstated == nil && version < oldestBootstrap:
		e.found.add(Problem, check, fmt.Sprintf("CDKToolkit has version %d, and the stacks need %d", version, oldestBootstrap), "run `cdk bootstrap`")
	default:
		e.found.ok(check, "CDKToolkit is %s", stack.Status)
	}
}

func (e *regionExam) checkDataStack(ctx context.Context) {
	name := e.subject.Deployment.DataStack()
	if stack, err := deployed.CloudFormation(e.cfg)(ctx, e.cfg.Region, name); err == nil && stack.Status == "" {
		if _, err := e.tables().Replicas(ctx); err == nil {
			e.found.add(Problem, "stack", "the tables exist without the stack "+name+", so creating it would fail",
				"if an earlier stack left them, deploy with --import-existing-resources; if `trawl tables create` made them, "+
					"delete them, or give this deployment another name")
			return
		}
	}
	e.checkStack(ctx, name)
}

func (e *regionExam) tables() *dynamo.Store { return dynamo.New(e.cfg, e.subject.Deployment.String()) }

func (e *regionExam) checkStack(ctx context.Context, name string) deployed.Stack {
	const check = "stack"
	stack, err := deployed.CloudFormation(e.cfg)(ctx, e.cfg.Region, name)
	standing := name + " is " + stack.Status
	events := fmt.Sprintf("`aws cloudformation describe-stack-events --region %s --stack-name %s` says why", e.cfg.Region, name)
	switch {
	case err != nil:
		e.found.unchecked(check, err)
	case stack.Status == "":
		e.found.add(Warning, check, name+" is not deployed", redeploy)
	case strings.HasSuffix(stack.Status, "_IN_PROGRESS"):
		e.found.add(Warning, check, standing, "wait for it, and run this again")
	case strings.HasSuffix(stack.Status, "_FAILED") || strings.Contains(stack.Status, "ROLLBACK"):
		e.found.add(Problem, check, standing, events+"; mend that, and "+redeploy)
	default:
		e.found.ok(check, "%s", standing)
	}
	return stack
}

// checkConcurrency holds the quota against what is deployed, or what the next deploy asks for if that is more.
func (e *regionExam) checkConcurrency(ctx context.Context, stack deployed.Stack) {
	const check = "concurrency"
	// A number that is not given reads as zero, which stands for the default.
	fetch, _ := strconv.Atoi(e.subject.Project.FetchConcurrency.String())
	store, _ := strconv.Atoi(e.subject.Project.StoreConcurrency.String())
	running, _ := strconv.Atoi(stack.Outputs[deployed.Concurrency])
	needed := max(running, deploy.NewConcurrency(fetch, store, len(e.subject.Crawl.Outputs) > 0).Total())

	reply, err := lambda.NewFromConfig(e.cfg).GetAccountSettings(ctx, nil)
	if err == nil && reply.AccountLimit == nil {
		err = errors.New("the account's settings hold no limits")
	}
	if err != nil {
		e.found.unchecked(check, err)
		return
	}
	free := int(aws.ToInt32(reply.AccountLimit.UnreservedConcurrentExecutions))
	standing := fmt.Sprintf("the functions run up to %d invocations at once, and the account has %d that are not reserved", needed, free)
	if free < needed {
		e.found.add(Problem, check, standing, "raise Lambda's \"Concurrent executions\" in Service Quotas, or lower fetchConcurrency")
		return
	}
	e.found.ok(check, "%s", standing)
}

// checkSecrets asks whether each secret exists, and never for its value.
func (e *regionExam) checkSecrets(ctx context.Context) {
	const check = "secret"
	for _, secret := range e.secrets() {
		id, managed := strings.CutPrefix(secret, deploy.ManagedSecret)
		if !managed {
			continue // It is among the faults of the crawl file.
		}
		cfg := e.cfg.Copy()
		if parsed, err := arn.Parse(id); err == nil {
			cfg.Region = parsed.Region
		}
		reply, err := secretsmanager.NewFromConfig(cfg).DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
		switch _, missing := errors.AsType[*secrettypes.ResourceNotFoundException](err); {
		case missing:
			e.found.add(Problem, check, fmt.Sprintf("%s does not exist in %s", id, cfg.Region), fmt.Sprintf(
				"create it there, or copy it from its own region with `aws secretsmanager replicate-secret-to-regions --secret-id %s --add-replica-regions Region=%s`",
				id, cfg.Region))
		case err != nil:
			e.found.unchecked(check, fmt.Errorf("%s: %w", id, err))
		case reply.DeletedDate != nil:
			e.found.add(Problem, check, id+" is scheduled for deletion, and cannot be read",
				fmt.Sprintf("run `aws secretsmanager restore-secret --region %s --secret-id %s`", cfg.Region, id))
		case cfg.Region != e.cfg.Region:
			e.found.add(Warning, check, fmt.Sprintf("%s is read from %s, and is lost with that region", id, cfg.Region), "replicate it, and write its name in place of its ARN")
		default:
			e.found.ok(check, "%s exists", id)
		}
	}
}

// secrets lists those that the outputs need, and the shards that may run in this region.
func (e *regionExam) secrets() []string {
	whole := e.subject.Crawl
	here := crawl.Crawl{Browser: whole.Browser, Pools: map[string]crawl.Pool{}}
	for _, shard := range whole.Shards {
		if slices.Contains(regions.Candidates(&shard, e.home), e.cfg.Region) {
			here.Shards, here.Pools[shard.Pool] = append(here.Shards, shard), whole.Pools[shard.Pool]
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(crawlfile.Secrets(&here), crawlfile.OutputSecrets(whole)...))))
}
