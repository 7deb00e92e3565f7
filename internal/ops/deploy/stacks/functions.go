package stacks

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/bill"
)

// function is one of the folders of functions/.
type function struct {
	name     string
	memoryMB int
	timeout  time.Duration
	// reachesOut is set if it connects to hosts outside AWS, and so belongs in the VPC if there is one.
	reachesOut bool
	// These give its environment, its permissions besides the tables' and its trigger in a region's stack.
	environment func(*regionStack) map[string]*string
	grants      func(*regionStack) []grant
	trigger     func(*regionStack, awslambda.Function)
}

// functions lists those that some of the plan's crawls need.
func (p plan) functions(crawls []*crawl.Crawl) []function {
	memory := bill.MemoryInRegion(crawls, p.crawls)
	all := []function{
		{deploy.Claim, memory.Claim, deploy.ClaimTimeout, false, claimEnvironment, claimGrants, triggerEachMinute},
		{deploy.Fetch, memory.Fetch, deploy.FetchTimeout, true, fetchEnvironment, fetchGrants, triggerFetch},
		{deploy.Store, memory.Store, deploy.StoreTimeout, false, storeEnvironment, storeGrants, triggerStore},
	}
	if slices.ContainsFunc(crawls, hasOutputs) {
		all = append(all, deliverFunction(memory.Deliver))
	}
	return all
}

func claimEnvironment(r *regionStack) map[string]*string {
	return map[string]*string{
		deploy.EnvFetchQueue: r.fetchQueue.live.QueueUrl(),
		deploy.EnvFetchSlots: jsii.String(strconv.Itoa(r.plan.concurrency(r.region).Fetch)),
		deploy.EnvStoreQueue: r.storeQueue.live.QueueUrl(),
	}
}

func fetchEnvironment(r *regionStack) map[string]*string {
	return map[string]*string{deploy.EnvStoreQueue: r.storeQueue.live.QueueUrl()}
}

func storeEnvironment(r *regionStack) map[string]*string {
	return map[string]*string{
		deploy.EnvIntakeQueue:     r.intakeQueue.live.QueueUrl(),
		deploy.EnvIntakeDeadQueue: r.intakeQueue.dead.QueueUrl(),
	}
}

// triggerEachMinute retries nothing and drops a late tick: the next one does the same work.
func triggerEachMinute(r *regionStack, fn awslambda.Function) {
	minute, never := duration(time.Minute), jsii.Number(0)
	fn.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{MaxEventAge: minute, RetryAttempts: never})
	r.tick.AddTarget(awseventstargets.NewLambdaFunction(fn, &awseventstargets.LambdaFunctionProps{MaxEventAge: minute, RetryAttempts: never}))
}

// triggerFetch takes one message at a time, as claim packs each to fill an invocation.
func triggerFetch(r *regionStack, fetch awslambda.Function) {
	feed(fetch, r.fetchQueue, 1, r.plan.concurrency(r.region).Fetch)
}

func triggerStore(r *regionStack, store awslambda.Function) {
	feed(store, r.storeQueue, 10, r.plan.concurrency(r.region).Store)
	feed(store, r.intakeQueue, 10, deploy.IntakeConcurrency)
}

// feed connects a queue to a function. It limits concurrency there, because a new account cannot reserve any.
func feed(fn awslambda.Function, from queue, batchSize, concurrency int) {
	fn.AddEventSourceMapping(&from.name, &awslambda.EventSourceMappingOptions{
		EventSourceArn:          from.live.QueueArn(),
		BatchSize:               jsii.Number(batchSize),
		MaxConcurrency:          jsii.Number(concurrency),
		ReportBatchItemFailures: jsii.Bool(true),
	})
}

func (p plan) logGroup(function string) string { return "/aws/lambda/" + p.deployment.Name(function) }

func (r *regionStack) addFunctions(dir string) {
	architecture := awslambda.Architecture_ARM_64()
	if r.plan.arch == "amd64" {
		architecture = awslambda.Architecture_X86_64()
	}
	r.tick = awsevents.NewRule(r.Stack, jsii.String("tick"), &awsevents.RuleProps{
		RuleName: r.plan.name("tick"),
		Schedule: awsevents.Schedule_Rate(awscdk.Duration_Minutes(jsii.Number(1))),
	})
	for _, f := range r.plan.functions(r.plan.crawlsIn(r.region)) {
		logs := awslogs.NewLogGroup(r.Stack, jsii.String(f.name+"-logs"), &awslogs.LogGroupProps{
			LogGroupName:  jsii.String(r.plan.logGroup(f.name)),
			Retention:     awslogs.RetentionDays_ONE_MONTH,
			RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
		})
		environment := map[string]*string{
			deploy.EnvDeployment: jsii.String(r.plan.deployment.String()),
			deploy.EnvHomeRegion: &r.plan.home,
			deploy.EnvReplicas:   jsii.String(strconv.Itoa(len(r.plan.replicas()))),
			deploy.EnvBucket:     r.bucket.BucketName(),
		}
		maps.Copy(environment, f.environment(r))
		network, inVPC := r.plan.vpc[r.region]
		inVPC = inVPC && f.reachesOut
		fn := awslambda.NewFunction(r.Stack, &f.name, &awslambda.FunctionProps{
			FunctionName: r.plan.name(f.name),
			Code:         awslambda.Code_FromAsset(jsii.String(filepath.Join(dir, f.name)), nil),
			Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
			Handler:      jsii.String("bootstrap"),
			Architecture: architecture,
			MemorySize:   jsii.Number(f.memoryMB),
			Timeout:      duration(f.timeout),
			Environment:  &environment,
			LogGroup:     logs,
			Role:         r.newRole(f.name, slices.Concat(r.tableGrants(f.name), f.grants(r), []grant{writeLogs(logs)}), inVPC),
		})
		if inVPC {
			network.join(fn)
		}
		f.trigger(r, fn)
	}
}
