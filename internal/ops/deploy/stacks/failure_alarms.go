package stacks

import (
	"maps"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/state/bill"
	"trawl/internal/state/regions"
)

// failingPeriods is how long a function must keep failing. One failure is retried, and wakes nobody.
const failingPeriods = 3

// functionAlarms watch the ways in which Lambda can fail to do a function's work.
func (r *regionStack) functionAlarms() (alarms []alarm) {
	throttles := map[string]awscloudwatch.IMetric{}
	for _, f := range r.plan.functions(r.plan.crawlsIn(r.region)) {
		name := r.plan.name(f.name)
		dimensions := map[string]*string{"FunctionName": name}
		throttles[f.name] = awsMetric("AWS/Lambda", "Throttles", "Sum", dimensions)
		alarms = append(alarms, alarm{
			name:    f.name + "-errors",
			meaning: *name + " keeps failing, crashing or timing out.",
			metric:  awsMetric("AWS/Lambda", "Errors", "Sum", dimensions), threshold: 1, periods: failingPeriods,
		})
	}
	return append(alarms, alarm{
		name:    "throttled",
		meaning: "Lambda keeps refusing to run a function, as the account's concurrency is used up.",
		metric:  highestOf(throttles), threshold: 1, periods: failingPeriods,
	}, alarm{
		// Lambda counts an invocation that reports failed messages as a success.
		name:    "messages-failing",
		meaning: "fetch or store keeps failing on some of its messages.",
		metric:  r.plan.metric(deploy.MetricFailedMessages, "", "Sum", r.region), threshold: 1, periods: failingPeriods,
	})
}

// lagAlarm watches every global table, as each replicates by itself and the busiest falls behind first.
// Where no shard can change its owner, it watches only the table of heartbeats and pauses.
func (r *regionStack) lagAlarm(to string) alarm {
	lags := map[string]awscloudwatch.IMetric{}
	for _, name := range table.Names() {
		if name == table.Control || name.Global() && slices.ContainsFunc(r.plan.crawls, bill.FailsOver) {
			lags[string(name)] = awsMetric("AWS/DynamoDB", "ReplicationLatency", "Maximum",
				map[string]*string{"TableName": jsii.String(r.plan.deployment.Table(name)), "ReceivingRegion": &to})
		}
	}
	return alarm{
		name:    "lag-to-" + to,
		meaning: "Writes take longer to reach " + to + " than a change of owner allows for.",
		metric:  highestOf(lags), threshold: float64(regions.MaxLag.Milliseconds()), periods: 2,
	}
}

func awsMetric(namespace, name, statistic string, dimensions map[string]*string) awscloudwatch.IMetric {
	return awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
		Namespace: &namespace, MetricName: &name, Statistic: &statistic, DimensionsMap: &dimensions, Period: duration(period),
	})
}

// highestOf is the largest of some metrics in each period, leaving out those without data.
func highestOf(metrics map[string]awscloudwatch.IMetric) awscloudwatch.IMetric {
	return awscloudwatch.NewMathExpression(&awscloudwatch.MathExpressionProps{
		Expression:   jsii.String("MAX([" + list(slices.Sorted(maps.Keys(metrics))) + "])"),
		UsingMetrics: &metrics,
		Period:       duration(period),
	})
}
