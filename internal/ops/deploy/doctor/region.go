package doctor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/smithy-go"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/port/table"
	"trawl/internal/port/table/dynamo"
)

const redeploy = "run `cdk deploy --all`"

// neverCreated is the status of a stack whose first deploy failed.
const neverCreated = "ROLLBACK_COMPLETE"

// regionExam checks one region. This file has what a deploy needs, and running.go what is checked after one.
type regionExam struct {
	subject Subject
	home    string
	cfg     aws.Config
	found   findings
}

// run checks the region. crawls is false for a home that only holds the tables.
func (e *regionExam) run(ctx context.Context, crawls bool) {
	toolkit, err := deployed.CloudFormation(e.cfg)(ctx, e.cfg.Region, "CDKToolkit")
	// The credentials have been checked. A region that the account has not opted in to does not know them.
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && refusal.ErrorCode() == "InvalidClientTokenId" {
		e.found.add(Problem, "credentials", "this region does not accept them, so it is probably not enabled for the account",
			"run `aws account enable-region --region-name "+e.cfg.Region+"`, and wait until it is enabled")
		return
	}
	e.checkBootstrap(toolkit, err)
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

func (e *regionExam) checkBootstrap(stack deployed.Stack, err error) {
	// oldestBootstrap is the version that the CDK's templates ask for.
	const check, oldestBootstrap = "bootstrap", 6
	// An emulator or a customised template may state no version, which is no fault.
	version, unstated := strconv.Atoi(stack.Outputs["BootstrapVersion"])
	switch {
	case err != nil:
		e.found.unchecked(check, err)
	case stack.Status == "":
		e.found.add(Problem, check, "the CDK has no stack CDKToolkit here", "run `cdk bootstrap`")
	case stack.Status == neverCreated || strings.HasSuffix(stack.Status, "_FAILED"):
		e.found.add(Problem, check, "CDKToolkit is "+stack.Status, "run `cdk bootstrap`")
	case unstated == nil && version < oldestBootstrap:
		e.found.add(Problem, check, fmt.Sprintf("CDKToolkit has version %d, and the stacks need %d", version, oldestBootstrap), "run `cdk bootstrap`")
	default:
		e.found.ok(check, "CDKToolkit is %s", stack.Status)
	}
}

// checkDataStack also looks for tables that no stack owns. A first deploy that fails leaves
// behind those that it had made, and the next one then fails on their names.
func (e *regionExam) checkDataStack(ctx context.Context) {
	name := e.subject.Deployment.DataStack()
	stack, err := deployed.CloudFormation(e.cfg)(ctx, e.cfg.Region, name)
	var orphans []string
	if err == nil && (stack.Status == "" || stack.Status == neverCreated) {
		orphans = e.globalTables(ctx)
	}
	if len(orphans) == 0 || stack.Status != "" {
		e.checkStack(ctx, name)
	}
	if len(orphans) > 0 {
		e.found.add(Problem, "stack", fmt.Sprintf("no stack owns %s, so creating %s would fail", strings.Join(orphans, ", "), name),
			"if an earlier stack left them, deploy with --import-existing-resources; if `trawl tables create` made them, "+
				"delete them, or give this deployment another name")
	}
}

// globalTables names those of the data stack's tables that are known to exist here.
func (e *regionExam) globalTables(ctx context.Context) (found []string) {
	client := dynamodb.NewFromConfig(e.cfg)
	for _, name := range table.Names() {
		if !name.Global() {
			continue
		}
		physical := e.subject.Deployment.Table(name)
		if _, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &physical}); err == nil {
			found = append(found, physical)
		}
	}
	return found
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
