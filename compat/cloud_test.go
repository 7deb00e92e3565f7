package compat

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// cloud is a project that is deployed in us-east-1. Nothing happens in the
// background: the test fires the schedule and delivers each message.
type cloud struct {
	*project
	dynamo     string
	gateway    *lambdas.Gateway
	deployment lambdas.Deployment
	region     *lambdas.Region
	sqs        *sqs.Client
	s3         *s3.Client
}

func newCloud(t *testing.T, e edition) *cloud {
	c := &cloud{project: newProject(t, e), dynamo: emulator.Dynalite(t)}
	c.gateway = lambdas.NewGateway(lambdas.Backends{Moto: emulator.Moto(t), DynamoDB: c.dynamo})
	t.Cleanup(c.gateway.Close)
	endpoint := c.gateway.Endpoint(lambdas.Caller{})
	config := emulator.Config(endpoint, lambdas.Home)
	c.sqs, c.s3 = sqs.NewFromConfig(config), s3.NewFromConfig(config)
	c.env = append(c.env, emulator.Env(endpoint, lambdas.Home)...)
	c.aws = true

	c.edit(shop, "env:ACCOUNT", "secretsmanager:account")
	c.putAccount(lambdas.Home)
	c.trawl("tables", "create", shop)
	// With so short a poll, each tick is one look for work.
	setup := lambdas.Setup{Binaries: *binaries, Dir: t.TempDir(), Poll: time.Millisecond, FetchSlots: 100}
	for _, file := range []string{shop, lamps} {
		crawl, err := new(crawlfile.Loader).Load(c.path(file))
		must(t, err)
		setup.Crawls = append(setup.Crawls, crawl)
	}
	var err error
	c.deployment, err = lambdas.Provision(t.Context(), c.gateway, setup)
	must(t, err)
	c.region = c.start(lambdas.Home)
	return c
}

func (c *cloud) putAccount(region string) {
	client := secretsmanager.NewFromConfig(emulator.Config(c.gateway.Endpoint(lambdas.Caller{}), region))
	_, err := client.CreateSecret(c.t.Context(), &secretsmanager.CreateSecretInput{Name: aws.String("account"), SecretString: aws.String(account)})
	must(c.t, err)
}

// start returns cold functions in a region. All regions share the tables, like replicas with no lag.
func (c *cloud) start(name string) *lambdas.Region {
	deployment := c.deployment
	deployment.Region = name
	region := lambdas.NewRegion(deployment, emulator.Tool(c.t, "aws-lambda-rie"), c.gateway)
	c.t.Cleanup(region.Close)
	return region
}

func (c *cloud) tick() {
	c.t.Helper()
	must(c.t, c.region.Tick(c.t.Context()))
}

// message is one that waits in a queue.
type message struct {
	Queue string `json:"queue"`
	Body  string `json:"body"`
}

// take empties the queues that feed the functions.
func (c *cloud) take() []message {
	c.t.Helper()
	var messages []message
	for _, source := range c.deployment.Sources {
		for more := true; more; {
			reply, err := c.sqs.ReceiveMessage(c.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &source.QueueURL, MaxNumberOfMessages: 10, VisibilityTimeout: 3600})
			must(c.t, err)
			for _, m := range reply.Messages {
				messages = append(messages, message{path.Base(source.QueueURL), *m.Body})
			}
			more = len(reply.Messages) == 10
		}
	}
	return messages
}

// deliver hands a message to its queue's function, which must accept it.
func (c *cloud) deliver(m message) {
	c.t.Helper()
	i := slices.IndexFunc(c.deployment.Sources, func(s lambdas.Source) bool { return path.Base(s.QueueURL) == m.Queue })
	if i < 0 {
		c.t.Fatalf("no function reads the queue %s", m.Queue)
	}
	source := c.deployment.Sources[i]
	event := events.SQSEvent{Records: []events.SQSMessage{{MessageId: "1", Body: m.Body, EventSource: "aws:sqs", EventSourceARN: source.QueueARN}}}
	reply, err := c.region.Invoke(c.t.Context(), source.Function, event)
	if err != nil || len(decode[events.SQSEventResponse](c.t, string(reply))[0].BatchItemFailures) > 0 {
		c.t.Fatalf("%s failed a message (%v): %s\n%s", source.Function, err, m.Body, c.region.Logs())
	}
}

// drain delivers messages until the queues are empty, and reports whether there were any.
func (c *cloud) drain() (worked bool) {
	c.t.Helper()
	for messages := c.take(); len(messages) > 0; messages = c.take() {
		worked = true
		for _, m := range messages {
			c.deliver(m)
		}
	}
	return worked
}

// finish runs the functions until a tick finds no work, and only retries are left.
func (c *cloud) finish() {
	c.t.Helper()
	for began := time.Now(); ; {
		c.tick()
		if !c.drain() && c.settled() {
			return
		}
		if time.Since(began) > patience {
			c.t.Fatalf("the crawls did not finish:\n%s", c.both("status"))
		}
	}
}

func (c *cloud) settled() bool {
	for _, s := range decode[status](c.t, c.both("status", "--json")) {
		waiting := s.Pages.Pending + s.Pages.InFlight + s.Pages.Overdue
		for _, n := range s.Retries {
			waiting -= n
		}
		if waiting > 0 {
			return false
		}
	}
	return true
}

// item is in DynamoDB's own JSON, such as {"pk": {"S": "shop"}}.
type item map[string]map[string]any

func (it item) text(attribute string) string {
	text, _ := it[attribute]["S"].(string)
	return text
}

// row is a line of a dump, and also the request that puts it back.
type row struct {
	TableName string
	Item      item
}

// callDynamo speaks DynamoDB's JSON itself, so that a dump is exactly what crossed the wire.
func (c *cloud) callDynamo(operation, body string) string {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.dynamo, strings.NewReader(body))
	must(c.t, err)
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	// dynalite wants the parts of a signature, and does not check them.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing, SignedHeaders=host, Signature=none")
	request.Header.Set("X-Amz-Date", time.Now().UTC().Format("20060102T150405Z"))
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		c.t.Fatalf("%s %s: %v %s", operation, body, err, reply)
	}
	return string(reply)
}

// dump returns every item, in order of table and key.
func (c *cloud) dump() []row {
	c.t.Helper()
	var rows []row
	for _, name := range tableNames() {
		table := "trawl-" + name
		reply := decode[struct {
			Items            []item
			LastEvaluatedKey json.RawMessage
		}](c.t, c.callDynamo("Scan", `{"TableName": "`+table+`"}`))[0]
		if reply.LastEvaluatedKey != nil {
			c.t.Fatalf("%s has outgrown one scan", table)
		}
		slices.SortFunc(reply.Items, func(a, b item) int {
			return slices.Compare([]string{a.text("pk"), a.text("sk")}, []string{b.text("pk"), b.text("sk")})
		})
		for _, it := range reply.Items {
			rows = append(rows, row{table, it})
		}
	}
	return rows
}

// clear empties the tables and returns what they held. It also restarts the functions, which cache items.
func (c *cloud) clear() []row {
	c.t.Helper()
	c.region.Close()
	c.region = c.start(lambdas.Home)
	rows := c.dump()
	for _, r := range rows {
		c.callDynamo("DeleteItem", encode(c.t, map[string]any{"TableName": r.TableName, "Key": item{"pk": r.Item["pk"], "sk": r.Item["sk"]}}))
	}
	return rows
}

// put stores a shifted item, unless it has expired: dynalite has no time to live of its own.
func (c *cloud) put(r row, s shift) {
	c.t.Helper()
	if digits, expires := r.Item["expires"]["N"].(string); expires {
		seconds, err := strconv.ParseInt(digits, 10, 64)
		must(c.t, err)
		if time.Unix(seconds, 0).Add(s.amount()).Before(time.Now()) {
			return
		}
	}
	c.callDynamo("PutItem", s.text(encode(c.t, r)))
}
