package lambdas

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/bill"
	"trawl/internal/testing/emulator"
)

// The names that Provision gives, which are the stack's.
const (
	Claim   = "trawl-claim"
	Fetch   = "trawl-fetch"
	Store   = "trawl-store"
	Deliver = "trawl-deliver"

	FetchQueue  = "trawl-fetch"
	StoreQueue  = "trawl-store"
	IntakeQueue = "trawl-intake"
	// Dead ends the name of a queue's dead-letter queue.
	Dead = "-dead"

	Bucket = "trawl-blobs"
	// Home is the home region of what Provision sets up.
	Home = "us-east-1"
)

// Build compiles the functions into dir, for this machine.
func Build(ctx context.Context, dir string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-tags", "lambda.norpc", "-ldflags", "-s -w -buildid=",
		"-o", dir+string(filepath.Separator), "trawl/functions/claim", "trawl/functions/fetch", "trawl/functions/store", "trawl/functions/deliver")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compile the functions: %w\n%s", err, output)
	}
	return nil
}

// Setup describes a deployment that is made without the CDK, which is much quicker.
type Setup struct {
	// Binaries is the folder that Build filled, and Dir an empty one for the functions' files.
	Binaries, Dir string
	Crawls        []*crawl.Crawl
	// Region is empty for Home, and Replicas zero for one.
	Region   string
	Replicas int
	// Poll is how long a claim keeps looking; zero is as deployed.
	Poll time.Duration
	// FetchSlots is zero for the stack's default.
	FetchSlots int
	// Visibility is how long a failed message stays hidden; zero is as deployed.
	Visibility time.Duration
}

// Provision creates the queues and the bucket, unless they exist. The tables are for `trawl tables create`.
func Provision(ctx context.Context, gateway *Gateway, setup Setup) (Deployment, error) {
	region := cmp.Or(setup.Region, Home)
	cfg := emulator.Config(gateway.Endpoint(Caller{}), region)
	d := Deployment{Region: region, Scheduled: []string{Claim}, Functions: map[string]Function{}}
	// The regions share one bucket, which moto allows.
	if _, err := s3.NewFromConfig(emulator.Config(*cfg.BaseEndpoint, Home)).CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)}); err != nil {
		return d, fmt.Errorf("create the bucket: %w", err)
	}
	q := queueMaker{client: sqs.NewFromConfig(cfg), visibility: cmp.Or(setup.Visibility, deploy.StoreTimeout+30*time.Second)}
	fetch, _ := q.pair(ctx, FetchQueue, 3)
	store, _ := q.pair(ctx, StoreQueue, 5)
	intake, intakeDead := q.pair(ctx, IntakeQueue, 100)
	if q.err != nil {
		return d, fmt.Errorf("create the queues: %w", q.err)
	}
	slots := cmp.Or(setup.FetchSlots, 4)
	d.Sources = []Source{
		{Function: Fetch, QueueURL: fetch.url, QueueARN: fetch.arn, BatchSize: 1, Concurrency: slots},
		{Function: Store, QueueURL: store.url, QueueARN: store.arn, BatchSize: 10, Concurrency: deploy.NewConcurrency(slots, 0, false).Store},
		{Function: Store, QueueURL: intake.url, QueueARN: intake.arn, BatchSize: 10, Concurrency: 2},
	}
	memory := bill.LargeMemory()
	functions := map[string]Function{
		"claim": {Name: Claim, Timeout: deploy.ClaimTimeout, MemoryMB: memory.Claim, Env: map[string]string{
			deploy.EnvFetchQueue: fetch.url, deploy.EnvStoreQueue: store.url,
			deploy.EnvFetchSlots: strconv.Itoa(slots), deploy.EnvPoll: cmp.Or(setup.Poll, deploy.Poll).String(),
		}},
		"fetch": {Name: Fetch, Timeout: deploy.FetchTimeout, MemoryMB: memory.Fetch, Env: map[string]string{deploy.EnvStoreQueue: store.url}},
		"store": {Name: Store, Timeout: deploy.StoreTimeout, MemoryMB: memory.Store, Env: map[string]string{
			deploy.EnvIntakeQueue: intake.url, deploy.EnvIntakeDeadQueue: intakeDead.url,
		}},
	}
	if slices.ContainsFunc(setup.Crawls, func(c *crawl.Crawl) bool { return len(c.Outputs) > 0 }) {
		functions["deliver"] = Function{Name: Deliver, Timeout: deploy.DeliverTimeout, MemoryMB: memory.Deliver, Env: map[string]string{}}
		d.Scheduled = append(d.Scheduled, Deliver)
	}
	for binary, f := range functions {
		f.Dir = filepath.Join(setup.Dir, binary)
		maps.Copy(f.Env, map[string]string{deploy.EnvHomeRegion: Home, deploy.EnvReplicas: strconv.Itoa(max(1, setup.Replicas)), deploy.EnvBucket: Bucket})
		if err := pack(f.Dir, filepath.Join(setup.Binaries, binary), setup.Crawls); err != nil {
			return d, fmt.Errorf("pack %s: %w", binary, err)
		}
		d.Functions[f.Name] = f
	}
	return d, nil
}

func pack(dir, binary string, crawls []*crawl.Crawl) error {
	for _, c := range crawls {
		if err := crawlfile.Bundle(c, filepath.Join(dir, deploy.CrawlsDir, c.Name)); err != nil {
			return err
		}
	}
	return os.Symlink(binary, filepath.Join(dir, "bootstrap"))
}

type queue struct{ url, arn string }

// queueMaker keeps its first error, and does nothing after it.
type queueMaker struct {
	client     *sqs.Client
	visibility time.Duration
	err        error
}

func (m *queueMaker) pair(ctx context.Context, name string, receives int) (live, dead queue) {
	dead = m.create(ctx, name+Dead, nil)
	return m.create(ctx, name, map[string]string{
		"VisibilityTimeout": strconv.Itoa(int(m.visibility.Seconds())),
		"RedrivePolicy":     fmt.Sprintf(`{"deadLetterTargetArn": %q, "maxReceiveCount": %d}`, dead.arn, receives),
	}), dead
}

func (m *queueMaker) create(ctx context.Context, name string, attributes map[string]string) queue {
	if m.err != nil {
		return queue{}
	}
	created, err := m.client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
	if err != nil {
		m.err = err
		return queue{}
	}
	read, err := m.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: created.QueueUrl, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameQueueArn},
	})
	if err != nil {
		m.err = err
		return queue{}
	}
	return queue{url: *created.QueueUrl, arn: read.Attributes["QueueArn"]}
}
