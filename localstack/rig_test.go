package localstack_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// shortPoll makes a claim give way to the next tick in seconds, not after a minute.
const shortPoll = 3 * time.Second

// rig is one region set up without the CDK: dynalite holds the tables, and moto the
// rest. When its test ends, every call is held against the stack's policies.
type rig struct {
	cli
	cfg        aws.Config
	wire       *emulator.Wire
	gateway    *lambdas.Gateway
	deployment lambdas.Deployment
	region     *lambdas.Region
}

func newRig(t *testing.T, crawlFile string, setup lambdas.Setup) *rig {
	t.Helper()
	must(t, built.binaries())
	policies := rigStack(t)
	r := &rig{wire: emulator.NewWire(t, emulator.Dynalite(t))}
	r.gateway = lambdas.NewGateway(lambdas.Backends{Moto: emulator.Moto(t), DynamoDB: r.wire.URL})
	t.Cleanup(r.gateway.Close)
	endpoint := r.gateway.Endpoint(lambdas.Caller{})
	r.cfg = emulator.Config(endpoint, home)
	r.cli = cli{t: t, file: writeFile(t, "crawl.yaml", crawlFile), env: emulator.Env(endpoint, home), healthy: func() error { return r.region.Err() }}
	r.run("tables", "create", r.file)

	c, err := new(crawlfile.Loader).Load(r.file)
	must(t, err)
	setup.Binaries, setup.Dir, setup.Crawls, setup.Poll = built.dir, t.TempDir(), []*crawl.Crawl{c}, cmp.Or(setup.Poll, shortPoll)
	r.deployment, err = lambdas.Provision(t.Context(), r.gateway, setup)
	must(t, err)
	t.Cleanup(func() { checkPolicies(t, policies, r.gateway.Calls()) })
	r.region = newRegion(t, r.deployment, r.gateway)
	return r
}

// newRegion fails the test if an invocation fails in the background.
func newRegion(t *testing.T, d lambdas.Deployment, gateway *lambdas.Gateway) *lambdas.Region {
	region := lambdas.NewRegion(d, emulator.Tool(t, "aws-lambda-rie"), gateway)
	t.Cleanup(func() {
		region.Close()
		if err := region.Err(); err != nil {
			t.Error(err)
		}
		if t.Failed() {
			t.Logf("the last that the functions logged in %s:\n%s", d.Region, ownLines(region.Logs(), 40))
		}
	})
	return region
}

// ownLines leaves out the metrics and what the runtime says of every invocation.
func ownLines(logs string, last int) string {
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(logs)), func(line string) bool {
		return strings.Contains(line, " RequestId: ") || strings.Contains(line, `"_aws"`)
	})
	return strings.Join(lines[max(0, len(lines)-last):], "")
}

func (r *rig) start() {
	r.region.Pump()
	r.region.Schedule(time.Second)
}

// calls lists the functions' own calls of one operation on resources with this prefix.
func (r *rig) calls(operation, prefix string) []lambdas.Call {
	return slices.DeleteFunc(r.gateway.Calls(), func(c lambdas.Call) bool {
		return c.Caller.Function == "" || c.Caller.EventSource || c.Operation != operation || !strings.HasPrefix(strings.Join(c.Resources, ""), prefix)
	})
}

func (r *rig) send(queue, body string) {
	r.t.Helper()
	_, err := sqs.NewFromConfig(r.cfg).SendMessage(r.t.Context(), &sqs.SendMessageInput{
		QueueUrl: aws.String(queueURL(r.t, r.cfg, queue)), MessageBody: &body,
	})
	must(r.t, err)
}

// take receives what a queue shows now. Those messages stay hidden.
func (r *rig) take(queue string) []types.Message {
	r.t.Helper()
	reply, err := sqs.NewFromConfig(r.cfg).ReceiveMessage(r.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: aws.String(queueURL(r.t, r.cfg, queue)), MaxNumberOfMessages: 10, VisibilityTimeout: 3600, MessageAttributeNames: []string{"All"},
	})
	must(r.t, err)
	return reply.Messages
}

// empty reports whether a queue holds no message, hidden or not.
func (r *rig) empty(queue string) bool {
	r.t.Helper()
	reply, err := sqs.NewFromConfig(r.cfg).GetQueueAttributes(r.t.Context(), &sqs.GetQueueAttributesInput{
		QueueUrl: aws.String(queueURL(r.t, r.cfg, queue)), AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	must(r.t, err)
	return reply.Attributes["ApproximateNumberOfMessages"] == "0" && reply.Attributes["ApproximateNumberOfMessagesNotVisible"] == "0"
}

func (r *rig) drain() {
	r.t.Helper()
	r.await("the queues to empty", func() bool { return r.empty(lambdas.FetchQueue) && r.empty(lambdas.StoreQueue) })
}

func (r *rig) putSecret(name, value string) {
	r.t.Helper()
	_, err := secretsmanager.NewFromConfig(r.cfg).CreateSecret(r.t.Context(), &secretsmanager.CreateSecretInput{Name: &name, SecretString: &value})
	must(r.t, err)
}

func serve(t *testing.T, site http.Handler) string {
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	return server.URL
}

// servePages serves the text that page returns for a path, or 404 if that is empty.
func servePages(t *testing.T, page func(path string) string) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if text := page(r.URL.Path); text != "" && r.URL.Path != "/robots.txt" {
			http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(text))
		} else {
			http.NotFound(w, r)
		}
	}))
}

func titled(path string) string { return "<!doctype html><title>" + path + "</title>" }

// plainCrawl yields a record for each page that it finds from the site's root.
func plainCrawl(site string) string {
	return "name: site\nseeds: [" + site + "/]\npoliteness: {rate: unlimited, concurrency: 8}\n" + onLoopback
}
