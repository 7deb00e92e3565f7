package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/port/table"
)

// newDashboard shows every region on one page.
func newDashboard(stack awscdk.Stack, p plan) {
	// Dashboards are named across the whole account, where the same name may be deployed with another home.
	board := awscloudwatch.NewDashboard(stack, jsii.String("dashboard"), &awscloudwatch.DashboardProps{DashboardName: p.name(p.home)})
	board.AddWidgets(
		graph("Pages stored", perCrawl(p, deploy.MetricPages, "Sum")),
		graph("Failures", perCrawl(p, deploy.MetricFailures, "Sum")),
		graph("Budget used (%)", perCrawl(p, deploy.MetricBudgetUsed, "Maximum")),
	)
	board.AddWidgets(
		graph("Longest wait of a due lane (s)", perCrawl(p, deploy.MetricOverdue, "Maximum")),
		graph("Fields under their expected fill rate", perCrawl(p, report.ExpectMissed.Metric(), "Maximum")),
		graph("Heartbeats", heartbeats(p)),
	)
	var tables, functionNames []string
	for _, f := range p.functions(p.crawls) {
		functionNames = append(functionNames, f.name)
	}
	for _, name := range table.Names() {
		tables = append(tables, string(name))
	}
	board.AddWidgets(
		graph("Write units billed", perResource(p, "AWS/DynamoDB", "ConsumedWriteCapacityUnits", "Sum", "TableName", tables...)),
		graph("Function errors", perResource(p, "AWS/Lambda", "Errors", "Sum", "FunctionName", functionNames...)),
		graph("Dead letters", perResource(p, "AWS/SQS", "ApproximateNumberOfMessagesVisible", "Maximum", "QueueName",
			"fetch-dead", "store-dead", "intake-dead")),
	)
}

func graph(title string, lines []awscloudwatch.IMetric) awscloudwatch.IWidget {
	return awscloudwatch.NewGraphWidget(&awscloudwatch.GraphWidgetProps{Title: &title, Left: &lines, Width: jsii.Number(8)})
}

func labelled(m awscloudwatch.Metric, label string) awscloudwatch.IMetric {
	return m.With(&awscloudwatch.MetricOptions{Label: &label})
}

func perCrawl(p plan, name, statistic string) []awscloudwatch.IMetric {
	var lines []awscloudwatch.IMetric
	for _, c := range p.crawls {
		for _, region := range p.regionsOf(c) {
			lines = append(lines, labelled(p.metric(name, c.Name, statistic, region), c.Name+" "+region))
		}
	}
	return lines
}

func heartbeats(p plan) []awscloudwatch.IMetric {
	var lines []awscloudwatch.IMetric
	for _, region := range p.regions() {
		lines = append(lines, labelled(p.metric(deploy.MetricHeartbeat, "", "Sum", region), region))
	}
	return lines
}

// perResource draws one of AWS's own metrics, which cost nothing.
func perResource(p plan, namespace, name, statistic, dimension string, resources ...string) []awscloudwatch.IMetric {
	var lines []awscloudwatch.IMetric
	for _, region := range p.regions() {
		for _, resource := range resources {
			lines = append(lines, awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
				Namespace:     &namespace,
				MetricName:    &name,
				Statistic:     &statistic,
				DimensionsMap: &map[string]*string{dimension: p.name(resource)},
				Region:        &region,
				Label:         jsii.String(resource + " " + region),
			}))
		}
	}
	return lines
}
