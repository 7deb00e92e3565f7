package stacks

import (
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/state/bill"
)

// alarm goes off when its metric is at the threshold or over it for some periods in a row.
type alarm struct {
	name, meaning string
	metric        awscloudwatch.IMetric
	threshold     float64
	periods       int
	// below reverses the test: the alarm goes off when the metric is under the threshold, and also notifies when it stops.
	below bool
}

const (
	period       = 5 * time.Minute
	stalledAfter = 30 * time.Minute
	// lasting is the periods for which a verdict must hold, so that a site's brief trouble wakes nobody.
	lasting = 3
)

// alarms lists the region's alarms. They are few, because each is billed by the month.
func (r *regionStack) alarms() []alarm {
	// CloudWatch looks back a few periods more before it takes data for missing, so these are short.
	heartbeat := r.plan.metric(deploy.MetricHeartbeat, "", "Sum", r.region).With(&awscloudwatch.MetricOptions{Period: duration(time.Minute)})
	alarms := []alarm{{
		name:    "silent",
		meaning: "No tick in this region has reached the tables for ten minutes.",
		metric:  heartbeat, threshold: 1, periods: 10, below: true,
	}}
	// A region that is wholly down takes its own alarms with it, so those that share a crawl watch each other.
	if slices.ContainsFunc(r.plan.crawlsIn(r.region), func(c *crawl.Crawl) bool { return len(r.plan.regionsOf(c)) > 1 }) {
		alarms = append(alarms, alarm{
			name:    "other-region-silent",
			meaning: "Another region's heartbeat has stopped.",
			metric:  r.plan.metric(deploy.MetricSilentRegions, "", "Maximum", r.region), threshold: 1, periods: 1,
		})
	}
	for _, q := range []queue{r.fetchQueue, r.storeQueue, r.intakeQueue} {
		alarms = append(alarms, alarm{
			name:    q.name + "-dead-letters",
			meaning: "Messages wait in " + *r.plan.name(q.name + "-dead") + ".",
			metric:  q.dead.MetricApproximateNumberOfMessagesVisible(nil), threshold: 1, periods: 1,
		})
	}
	alarms = append(alarms, r.functionAlarms()...)
	for _, other := range without(r.plan.regions(), r.region) {
		alarms = append(alarms, r.lagAlarm(other))
	}
	for _, c := range r.plan.crawlsIn(r.region) {
		alarms = append(alarms, r.crawlAlarms(c)...)
	}
	return alarms
}

func (r *regionStack) crawlAlarms(c *crawl.Crawl) []alarm {
	highest := func(name string) awscloudwatch.IMetric { return r.plan.metric(name, c.Name, "Maximum", r.region) }
	alarms := []alarm{{
		name:    c.Name + "-budget-near",
		meaning: "Most of this region's share of today's budget is spent.",
		metric:  highest(deploy.MetricBudgetUsed), threshold: deploy.BudgetNear, periods: 1,
	}, {
		name:    c.Name + "-stalled",
		meaning: "A lane has been due for half an hour and has not been served.",
		metric:  highest(deploy.MetricOverdue), threshold: stalledAfter.Seconds(), periods: 2,
	}}
	for _, v := range report.Verdicts(c) {
		a := alarm{name: c.Name + "-" + string(v), meaning: v.Meaning(), metric: highest(v.Metric()), threshold: 1, periods: lasting}
		if v == report.BudgetSpent || v == report.ExpectMissed {
			// These two don't pass within minutes.
			a.periods = 1
		} else if !r.watchesVerdicts(c) {
			continue
		}
		alarms = append(alarms, a)
	}
	if hasOutputs(c) {
		alarms = append(alarms, r.plan.outputsAlarm(c, r.region))
	}
	return alarms
}

// watchesVerdicts reports whether this region has the alarms for what is true of the whole crawl. Every region
// finds the same verdicts, so one is enough, unless the crawl is meant to go on without it.
func (r *regionStack) watchesVerdicts(c *crawl.Crawl) bool {
	all := r.plan.regionsOf(c)
	if slices.Contains(all, r.plan.home) {
		return r.region == r.plan.home || bill.FailsOver(c)
	}
	return r.region == all[0] || bill.FailsOver(c)
}

// metric names a metric that the functions report. crawlName is empty for one that covers all crawls.
func (p plan) metric(name, crawlName, statistic, region string) awscloudwatch.Metric {
	props := &awscloudwatch.MetricProps{
		Namespace:  jsii.String(p.deployment.String()),
		MetricName: &name,
		Statistic:  &statistic,
		Period:     duration(period),
		Region:     &region,
	}
	if crawlName != "" {
		props.DimensionsMap = &map[string]*string{deploy.Dimension: &crawlName}
	}
	return awscloudwatch.NewMetric(props)
}

func (r *regionStack) addAlarms(topic awssns.ITopic) {
	notify := awscloudwatchactions.NewSnsAction(topic)
	for _, a := range r.alarms() {
		props := &awscloudwatch.AlarmProps{
			AlarmName:          r.plan.name(a.name),
			AlarmDescription:   jsii.String(a.meaning + " See docs/operations.md."),
			Metric:             a.metric,
			Threshold:          &a.threshold,
			EvaluationPeriods:  jsii.Number(a.periods),
			ComparisonOperator: awscloudwatch.ComparisonOperator_GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
			TreatMissingData:   awscloudwatch.TreatMissingData_NOT_BREACHING,
		}
		if a.below {
			props.ComparisonOperator = awscloudwatch.ComparisonOperator_LESS_THAN_THRESHOLD
			// If missing data breached, the alarm would go off as it was created, before the first tick. Instead it
			// begins as INSUFFICIENT_DATA, which notifies nobody, and notifies when it goes back there.
			props.TreatMissingData = awscloudwatch.TreatMissingData_MISSING
		}
		made := awscloudwatch.NewAlarm(r.Stack, jsii.String("alarm-"+a.name), props)
		made.AddAlarmAction(notify)
		if a.below {
			made.AddInsufficientDataAction(notify)
		}
	}
}

// newTopic makes the region's own topic, because an alarm cannot notify a topic in another region.
func (r *regionStack) newTopic() awssns.Topic {
	topic := awssns.NewTopic(r.Stack, jsii.String("alarms"), &awssns.TopicProps{
		TopicName:  r.plan.name("alarms"),
		EnforceSSL: jsii.Bool(true),
	})
	// The policy that enforces TLS replaces the default one, which let alarms publish.
	topic.AddToResourcePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(jsii.String("cloudwatch.amazonaws.com"), nil)},
		Actions:    jsii.Strings("sns:Publish"),
		Resources:  &[]*string{topic.TopicArn()},
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": r.Account()}},
	}))
	if r.plan.alarmEmail != "" {
		awssns.NewSubscription(r.Stack, jsii.String("alarm-email"), &awssns.SubscriptionProps{
			Topic:    topic,
			Protocol: awssns.SubscriptionProtocol_EMAIL,
			Endpoint: &r.plan.alarmEmail,
		})
	}
	output(r.Stack, "AlarmTopic", topic.TopicArn())
	return topic
}
