package stacks

import (
	"strconv"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/port/table"
)

// messageRetention is the longest that SQS keeps a message.
const messageRetention = 14 * day

// bucketID is part of the name that CloudFormation gives the bucket.
const bucketID = "blobs"

// regionStack is all that one region needs to crawl, except the global tables.
type regionStack struct {
	awscdk.Stack
	plan   plan
	region string

	bucket                              awss3.Bucket
	fetchQueue, storeQueue, intakeQueue queue
	tick                                awsevents.Rule
}

// queue is a queue with its dead-letter queue.
type queue struct {
	name       string
	live, dead awssqs.Queue
}

// newRegionStack takes the functions' code from the folders that bundle left in dir.
func newRegionStack(scope constructs.Construct, p plan, region, dir string) Region {
	r := &regionStack{plan: p, region: region}
	r.Stack = newStack(scope, p, p.deployment.RegionStack(region), region, "trawl: the functions, queues and alarms of one region")
	for _, name := range table.Names() {
		if !name.Global() {
			newRegionalTable(r.Stack, p, name)
		}
	}
	r.bucket = r.newBucket()
	r.fetchQueue = r.newQueue("fetch", deploy.FetchTimeout, 3)
	r.storeQueue = r.newQueue("store", deploy.StoreTimeout, 5)
	// An intake message uses up a receive each time that it waits for the budget.
	r.intakeQueue = r.newQueue("intake", deploy.StoreTimeout, 100)
	r.addFunctions(dir)
	topic := r.newTopic()
	r.addAlarms(topic)

	output(r.Stack, "Bucket", r.bucket.BucketName())
	output(r.Stack, "IntakeQueue", r.intakeQueue.live.QueueUrl())
	output(r.Stack, deployed.Version, &p.version)
	output(r.Stack, deployed.Concurrency, jsii.String(strconv.Itoa(p.concurrency(region).Total())))
	outputList(r.Stack, deployed.Crawls, p.digests)
	return Region{Stack: r.Stack, Intake: r.intakeQueue.live, Alarms: topic}
}

func (r *regionStack) newBucket() awss3.Bucket {
	expire := func(prefix string, after time.Duration) *awss3.LifecycleRule {
		return &awss3.LifecycleRule{Prefix: &prefix, Expiration: duration(after)}
	}
	return awss3.NewBucket(r.Stack, jsii.String(bucketID), &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		Encryption:        awss3.BucketEncryption_S3_MANAGED,
		EnforceSSL:        jsii.Bool(true),
		RemovalPolicy:     awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE,
		LifecycleRules: &[]*awss3.LifecycleRule{
			// A message too large for SQS is kept here, and must outlive the dead letter that points to it.
			expire(deploy.SpillPrefix, messageRetention+day),
			expire(deploy.ArchivePrefix, time.Duration(r.plan.archiveDays)*day),
		},
	})
}

func (r *regionStack) newQueue(name string, timeout time.Duration, receives int) queue {
	props := func(name string) *awssqs.QueueProps {
		return &awssqs.QueueProps{
			QueueName:       r.plan.name(name),
			RetentionPeriod: duration(messageRetention),
			Encryption:      awssqs.QueueEncryption_SQS_MANAGED,
			EnforceSSL:      jsii.Bool(true),
		}
	}
	dead := awssqs.NewQueue(r.Stack, jsii.String(name+"-dead"), props(name+"-dead"))
	live := props(name)
	// AWS advises six times the function's timeout, in case Lambda throttles it. The event sources'
	// maximum concurrency prevents throttling, and a lane should not wait so long for a retry.
	live.VisibilityTimeout = duration(timeout + 30*time.Second)
	live.DeadLetterQueue = &awssqs.DeadLetterQueue{Queue: dead, MaxReceiveCount: jsii.Number(receives)}
	return queue{name: name, live: awssqs.NewQueue(r.Stack, jsii.String(name+"-queue"), live), dead: dead}
}
