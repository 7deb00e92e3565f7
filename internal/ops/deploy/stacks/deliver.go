package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/content"
)

func hasOutputs(c *crawl.Crawl) bool { return len(c.Outputs) > 0 }

// deliverFunction exists only in the regions that may run a crawl with outputs.
func deliverFunction(memoryMB int) function {
	noEnvironment := func(*regionStack) map[string]*string { return nil }
	return function{deploy.Deliver, memoryMB, deploy.DeliverTimeout, true, noEnvironment, deliverGrants, triggerEachMinute}
}

// readLongTexts also reaches the other regions' buckets, since a shard that moves leaves its long texts behind.
func (r *regionStack) readLongTexts() []grant {
	grants := []grant{r.onBlobs(content.Prefix, getObject), {r.bucket.BucketArn(), []string{listBucket}}}
	for _, region := range without(r.plan.regions(), r.region) {
		bucket := r.plan.bucketPattern(*r.Partition(), region)
		grants = append(grants, grant{jsii.String(bucket + "/" + content.Prefix + "*"), []string{getObject}}, grant{&bucket, []string{listBucket}})
	}
	return grants
}

// deliverGrants reach the destinations that the crawl files name, and no others.
func deliverGrants(r *regionStack) []grant {
	grants := r.readLongTexts()
	for _, c := range r.plan.crawlsIn(r.region) {
		for _, o := range c.Outputs {
			grants = append(grants, r.onDestination(o)...)
		}
	}
	return append(grants, r.readSecrets(crawlfile.OutputSecrets)...)
}

func (r *regionStack) onDestination(o crawl.Output) []grant {
	switch o.Kind {
	case crawl.Files:
		bucket, prefix, _ := crawl.S3Folder(o.Address.Text)
		return []grant{{jsii.String("arn:" + *r.Partition() + ":s3:::" + bucket + "/" + prefix + "*"), []string{putObject}}}
	case crawl.SQS:
		queue, _ := crawl.ParseQueueURL(o.Address.Text)
		arn := &awscdk.ArnComponents{Service: jsii.String("sqs"), Region: &queue.Region, Account: &queue.Account, Resource: &queue.Name}
		if queue.Region == "" {
			arn.Region = &r.region
		}
		return []grant{{r.FormatArn(arn), []string{"sqs:SendMessage"}}}
	case crawl.SNS:
		return []grant{{&o.Address.Text, []string{"sns:Publish"}}}
	}
	return nil
}

// outputsAlarm also goes off when the metric is missing, as it is when the function itself fails.
func (p plan) outputsAlarm(c *crawl.Crawl, region string) alarm {
	return alarm{
		name:    c.Name + "-output-stuck",
		meaning: "An output has been failing or behind for half an hour, or has set events aside; `trawl status` says which.",
		metric:  p.metric(deploy.MetricOutputsWell, c.Name, "Maximum", region), threshold: 1, periods: 2, below: true,
	}
}
