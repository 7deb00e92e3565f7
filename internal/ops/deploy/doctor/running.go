package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

func (e *regionExam) checkVersion(stack deployed.Stack) {
	const check = "version"
	if version := stack.Outputs[deployed.Version]; version != e.subject.Version {
		e.found.add(Problem, check, fmt.Sprintf("the functions are %s, and this command is %s", cmp.Or(version, "of the first release"), e.subject.Version),
			"use the deployed version's command, or upgrade: see \"Upgrading\" in docs/deploy.md")
		return
	}
	e.found.ok(check, "%s", e.subject.Version)
}

func (e *regionExam) checkCrawlFile(stack deployed.Stack) {
	const check = "crawl file"
	c, listed := e.subject.Crawl, stack.List(deployed.Crawls)
	digest, err := crawlfile.Digest(c)
	switch {
	case err != nil:
		e.found.unchecked(check, err)
	case len(listed) == 0:
		e.found.add(Warning, check, "could not check: the stack is too old to say which crawl files it has", redeploy)
	case slices.Contains(listed, c.Name+"="+digest):
		e.found.ok(check, "%s is the one that is deployed", c.Path)
	case slices.ContainsFunc(listed, func(entry string) bool { return strings.HasPrefix(entry, c.Name+"=") }):
		e.found.add(Problem, check, c.Path+", or a file that it reads, differs from the one that is deployed", redeploy+", or use the deployed file")
	default:
		e.found.add(Problem, check, "no crawl named "+c.Name+" is deployed", "put its file in crawls/, and "+redeploy)
	}
}

// checkSchedule looks at the rule, and at the heartbeat that proves that its ticks reach the tables.
func (e *regionExam) checkSchedule(ctx context.Context) {
	const check = "schedule"
	d, region := e.subject.Deployment, e.cfg.Region
	name := d.Name("tick")
	rule, err := eventbridge.NewFromConfig(e.cfg).DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name})
	switch _, missing := errors.AsType[*eventtypes.ResourceNotFoundException](err); {
	case missing:
		e.found.add(Problem, check, "the rule "+name+" has been deleted", e.recreate())
		return
	case err != nil:
		e.found.unchecked(check, err)
	case rule.State == eventtypes.RuleStateDisabled:
		e.found.add(Problem, check, "the rule "+name+" is disabled", fmt.Sprintf("run `aws events enable-rule --region %s --name %s`", region, name))
		return
	}
	view, err := regions.New(e.tables(), e.subject.Crawl, region, e.home).View(ctx)
	if err != nil {
		e.found.unchecked(check, err)
		return
	}
	readLog := fmt.Sprintf("`aws logs tail --region %s /aws/lambda/%s` says why", region, d.Name(deploy.Claim))
	switch heard := view.Heartbeats[region].At; {
	case heard == 0:
		e.found.add(Problem, check, "no tick has reached this crawl yet", "wait a minute after a deploy; after that, "+readLog)
	case stamp.Now() > heard.Add(regions.Gap):
		e.found.add(Problem, check, fmt.Sprint("no tick has reached the tables since ", heard), readLog)
	case view.Paused:
		e.found.add(Warning, check, "it ticks, but the crawl is paused", "`trawl resume` lets it go on")
	default:
		e.found.ok(check, "the last tick was %s ago", max(0, stamp.Now().Sub(heard)).Round(time.Second))
	}
}

// recreate is the remedy for a resource that was deleted by hand, which CloudFormation does not notice.
func (e *regionExam) recreate() string {
	return fmt.Sprintf("run `cdk destroy --exclusively %s`, which keeps the records, and then `cdk deploy --all`", e.subject.Deployment.RegionStack(e.cfg.Region))
}

func (e *regionExam) checkDeadLetters(ctx context.Context) {
	const check = "dead letters"
	before := len(e.found.list)
	for _, queue := range []string{deploy.Fetch, deploy.Store, "intake"} {
		name := e.subject.Deployment.Name(queue + "-dead")
		remedy := fmt.Sprintf("their pages were leased again, so nothing is lost; find the cause in the log of %s, then purge the queue", e.subject.Deployment.Name(queue))
		if queue == "intake" {
			remedy = "correct what each message's `reason` attribute names, send it again, and purge the queue"
		}
		waiting, err := e.waitingIn(ctx, name)
		switch _, missing := errors.AsType[*sqstypes.QueueDoesNotExist](err); {
		case missing:
			e.found.add(Problem, check, "the queue "+name+" has been deleted", e.recreate())
		case err != nil:
			e.found.unchecked(check, err)
		case waiting > 0:
			e.found.add(Problem, check, fmt.Sprintf("%s holds %d", name, waiting), remedy)
		}
	}
	if len(e.found.list) == before {
		e.found.ok(check, "none")
	}
}

func (e *regionExam) waitingIn(ctx context.Context, queue string) (int, error) {
	found, err := awssqs.NewFromConfig(e.cfg).GetQueueUrl(ctx, &awssqs.GetQueueUrlInput{QueueName: &queue})
	if err != nil {
		return 0, err
	}
	return sqs.New(e.cfg, *found.QueueUrl, sqs.Spill{}).Waiting(ctx)
}
