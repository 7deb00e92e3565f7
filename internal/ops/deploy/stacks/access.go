package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/state/content"
)

// grant allows actions on one resource. The CDK's own grants are not used: each
// allows far more than these functions call.
type grant struct {
	resource *string
	actions  []string
}

const (
	getObject = "s3:GetObject"
	putObject = "s3:PutObject"
	// Without listBucket, S3 answers for a missing object as it does for a forbidden one.
	listBucket = "s3:ListBucket"
)

func claimGrants(r *regionStack) []grant {
	return []grant{
		r.onBlobs(deploy.SpillPrefix, putObject),
		send(r.fetchQueue.live),
		{r.storeQueue.live.QueueArn(), []string{"sqs:GetQueueAttributes"}},
	}
}

func fetchGrants(r *regionStack) []grant {
	return append([]grant{
		r.onBlobs(deploy.SpillPrefix, getObject, putObject),
		r.onBlobs(deploy.ArchivePrefix, putObject),
		// Any page may prove to have a text that is too long for its record.
		r.onBlobs(content.Prefix, getObject, putObject),
		consume(r.fetchQueue.live),
		send(r.storeQueue.live),
	}, r.readSecrets(crawlfile.Secrets)...)
}

func storeGrants(r *regionStack) []grant {
	return []grant{
		r.onBlobs(deploy.SpillPrefix, getObject),
		consume(r.storeQueue.live),
		consume(r.intakeQueue.live, "sqs:ChangeMessageVisibility"),
		send(r.intakeQueue.dead),
	}
}

// tableGrants allow a function's calls on this region's replicas, and on no others.
func (r *regionStack) tableGrants(function string) (grants []grant) {
	for _, name := range table.Names() {
		var actions []string
		for _, call := range deploy.TableAccess(function)[name] {
			if call == deploy.QueryDue {
				grants = append(grants, grant{r.arn("dynamodb", dueIndex(r.plan.deployment)), []string{string(deploy.Query)}})
			} else {
				actions = append(actions, string(call))
			}
		}
		if len(actions) > 0 {
			grants = append(grants, grant{r.arn("dynamodb", "table/"+r.plan.deployment.Table(name)), actions})
		}
	}
	return grants
}

func dueIndex(d deploy.Deployment) string {
	return "table/" + d.Table(table.Frontier) + "/index/" + table.DueIndex
}

func (r *regionStack) onBlobs(prefix string, actions ...string) grant {
	return grant{r.bucket.ArnForObjects(jsii.String(prefix + "*")), actions}
}

func send(q awssqs.Queue) grant {
	return grant{q.QueueArn(), []string{"sqs:SendMessage"}}
}

// consume allows the calls with which Lambda reads a queue, which it makes in the function's role.
func consume(q awssqs.Queue, more ...string) grant {
	return grant{q.QueueArn(), append([]string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}, more...)}
}

func writeLogs(group awslogs.LogGroup) grant {
	return grant{group.LogGroupArn(), []string{"logs:CreateLogStream", "logs:PutLogEvents"}}
}

// readSecrets allows reading some of the secrets of the crawls that this region may run.
func (r *regionStack) readSecrets(secretsOf func(*crawl.Crawl) []string) []grant {
	var ids []string
	for _, c := range r.plan.crawlsIn(r.region) {
		ids = append(ids, secretsOf(c)...)
	}
	// Secrets Manager ends each ARN with six characters of its own choosing.
	const suffix = "-??????"
	read := []string{"secretsmanager:GetSecretValue"}
	var grants []grant
	for _, id := range distinct(ids) {
		id = strings.TrimPrefix(id, deploy.ManagedSecret)
		if strings.HasPrefix(id, "arn:") {
			grants = append(grants, grant{&id, read}, grant{jsii.String(id + suffix), read})
		} else {
			grants = append(grants, grant{r.arn("secretsmanager", "secret:"+id+suffix), read})
		}
	}
	return grants
}

func (r *regionStack) arn(service, resource string) *string {
	return r.FormatArn(&awscdk.ArnComponents{Service: &service, Resource: &resource})
}
