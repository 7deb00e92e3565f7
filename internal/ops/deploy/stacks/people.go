package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/table"
)

// people writes the policies for those who read a deployment and those who operate it.
// ARNs leave the region open and a condition closes it, which keeps a policy within IAM's 6 KB.
type people struct {
	stack awscdk.Stack
	plan  plan
}

func addPolicies(stack awscdk.Stack, p plan) {
	w := people{stack, p}
	w.addPolicy("read", "ReadPolicy", "Read the records and the state of the crawls", w.reading())
	w.addPolicy("operate", "OperatePolicy", "Read and steer the crawls", append(w.reading(), w.operating()...))
}

// addPolicy puts the home in the name, because policies are named across the whole account.
func (w people) addPolicy(name, outputName, description string, statements []awsiam.PolicyStatement) {
	policy := awsiam.NewManagedPolicy(w.stack, jsii.String(name+"-policy"), &awsiam.ManagedPolicyProps{
		ManagedPolicyName: w.plan.name(name + "-" + w.plan.home), Description: &description, Statements: &statements,
	})
	output(w.stack, outputName, policy.ManagedPolicyArn())
}

// reading covers the commands that only read, doctor, and the console's queries. It
// reaches no secret's value and no cookie.
func (w people) reading() []awsiam.PolicyStatement {
	d := w.plan.deployment
	accounts := w.allow(w.tables(table.Sessions), "dynamodb:Query")
	accounts.AddCondition(jsii.String("ForAllValues:StringLike"), map[string]any{"dynamodb:LeadingKeys": "*#$accounts"})
	stacks := []string{"stack/CDKToolkit/*", "stack/" + d.DataStack() + "/*"}
	for _, region := range w.plan.regions() {
		stacks = append(stacks, "stack/"+d.RegionStack(region)+"/*")
	}
	statements := []awsiam.PolicyStatement{
		w.allow(slices.Concat(w.tables(table.Records, table.History, table.Frontier, table.Control), w.arns("dynamodb", dueIndex(d))),
			"dynamodb:BatchGetItem", "dynamodb:GetItem", "dynamodb:Query", "dynamodb:Scan", "dynamodb:PartiQLSelect", "dynamodb:DescribeTable"),
		accounts,
		w.allow(w.buckets(), getObject, listBucket),
		w.allow(w.queues("fetch-dead", "store-dead", "intake-dead"), "sqs:GetQueueUrl", "sqs:GetQueueAttributes"),
		w.allow(w.arns("cloudformation", stacks...), "cloudformation:DescribeStacks"),
		w.allow(w.arns("events", "rule/"+d.Name("tick")), "events:DescribeRule"),
		// These take no resource. The console needs ListTables.
		w.allow([]string{"*"}, "lambda:GetAccountSettings", "dynamodb:ListTables"),
	}
	if slices.ContainsFunc(w.plan.crawls, usesSecrets) {
		// The crawls may name more secrets than a policy has room for. This tells only that one exists, and its settings.
		statements = append(statements, w.allow(w.arns("secretsmanager", "secret:*"), "secretsmanager:DescribeSecret"))
	}
	return statements
}

// operating adds the commands that steer a crawl, and what the alarms' remedies need.
func (w people) operating() []awsiam.PolicyStatement {
	var logs []string
	for _, f := range functions(w.plan.crawls) {
		logs = append(logs, "log-group:"+w.plan.logGroup(f.name)+":*")
	}
	return []awsiam.PolicyStatement{
		w.allow(w.tables(table.Names()...), "dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:Scan", "dynamodb:PutItem", "dynamodb:DeleteItem"),
		w.allow(w.buckets(), putObject, "s3:DeleteObject"),
		// A redrive sends to the live queue in its caller's name.
		w.allow(w.queues("fetch", "store", "intake"), "sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:SendMessage"),
		w.allow(w.queues("fetch-dead", "store-dead", "intake-dead"), "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:PurgeQueue", "sqs:StartMessageMoveTask"),
		w.allow(w.arns("events", "rule/"+w.plan.deployment.Name("tick")), "events:EnableRule", "events:DisableRule"),
		w.allow(w.arns("logs", logs...), "logs:FilterLogEvents", "logs:GetLogEvents", "logs:DescribeLogStreams"),
	}
}

func (w people) allow(resources []string, actions ...string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions: jsii.Strings(actions...), Resources: jsii.Strings(resources...),
		Conditions: &map[string]any{"StringEquals": map[string]any{"aws:RequestedRegion": w.plan.replicas()}},
	})
}

func (w people) arns(service string, resources ...string) (arns []string) {
	for _, resource := range resources {
		arns = append(arns, *w.stack.FormatArn(&awscdk.ArnComponents{Service: &service, Region: jsii.String("*"), Resource: &resource}))
	}
	return arns
}

func (w people) tables(names ...table.Name) (arns []string) {
	for _, name := range names {
		arns = append(arns, w.arns("dynamodb", "table/"+w.plan.deployment.Table(name))...)
	}
	return arns
}

func (w people) queues(names ...string) (arns []string) {
	for _, name := range names {
		arns = append(arns, w.arns("sqs", w.plan.deployment.Name(name))...)
	}
	return arns
}

// buckets matches every region's bucket, and its objects too. An ARN for each prefix would not fit a policy.
func (w people) buckets() (arns []string) {
	for _, region := range w.plan.regions() {
		arns = append(arns, w.plan.bucketPattern(*w.stack.Partition(), region))
	}
	return distinct(arns)
}

// bucketPattern matches a region's bucket by how CloudFormation names it: the stack's name, of
// which it keeps at least keptOfStack characters, then the logical ID and a random end.
func (p plan) bucketPattern(partition, region string) string {
	const keptOfStack = 24
	name := p.deployment.RegionStack(region)
	return "arn:" + partition + ":s3:::" + name[:min(len(name), keptOfStack)] + "*-" + bucketID + "*"
}

func usesSecrets(c *crawl.Crawl) bool {
	return len(crawlfile.Secrets(c))+len(crawlfile.OutputSecrets(c)) > 0
}
