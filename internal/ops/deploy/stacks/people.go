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
//
// A policy must fit IAM's 6 KB with many regions. So ARNs leave the region open and a condition closes it, and
// services share a statement, since IAM pairs an action only with the resources of its own service.
type people struct {
	stack awscdk.Stack
	plan  plan
}

// access is some actions on some resources of one service.
type access struct{ resources, actions []string }

func addPolicies(stack awscdk.Stack, p plan) {
	w := people{stack, p}
	w.addPolicy("read", "ReadPolicy", "Read the records and the state of the crawls", w.reading())
	w.addPolicy("operate", "OperatePolicy", "Read and steer the crawls", w.operating())
}

// addPolicy puts the home in the name, because policies are named across the whole account.
// A released description must stay as it is: a change replaces the policy, which its fixed name forbids.
func (w people) addPolicy(name, outputName, description string, statements []awsiam.PolicyStatement) {
	// These take no resource. The console needs ListTables.
	statements = append(statements, w.allow(access{[]string{"*"}, []string{"lambda:GetAccountSettings", "dynamodb:ListTables"}}))
	policy := awsiam.NewManagedPolicy(w.stack, jsii.String(name+"-policy"), &awsiam.ManagedPolicyProps{
		ManagedPolicyName: w.plan.name(name + "-" + w.plan.home), Description: &description, Statements: &statements,
	})
	output(w.stack, outputName, policy.ManagedPolicyArn())
}

// reading reaches no secret's value and no cookie.
func (w people) reading() []awsiam.PolicyStatement {
	accounts := w.allow(access{w.tables(table.Sessions), []string{"dynamodb:Query"}})
	accounts.AddCondition(jsii.String("ForAllValues:StringLike"), map[string]any{"dynamodb:LeadingKeys": "*#$accounts"})
	return []awsiam.PolicyStatement{w.allow(w.reads()...), accounts}
}

// reads covers the commands that only read, doctor, and the console's queries.
func (w people) reads() []access {
	d := w.plan.deployment
	stacks := []string{"stack/CDKToolkit/*", "stack/" + d.DataStack() + "/*"}
	for _, region := range w.plan.regions() {
		stacks = append(stacks, "stack/"+d.RegionStack(region)+"/*")
	}
	reads := []access{
		{
			slices.Concat(w.tables(table.Records, table.History, table.Frontier, table.Control), w.arns("dynamodb", dueIndex(d))),
			[]string{"dynamodb:BatchGetItem", "dynamodb:GetItem", "dynamodb:Query", "dynamodb:Scan", "dynamodb:PartiQLSelect", "dynamodb:DescribeTable"},
		},
		{w.buckets(), []string{getObject, listBucket}},
		{w.queues("fetch-dead", "store-dead", "intake-dead"), []string{"sqs:GetQueueUrl", "sqs:GetQueueAttributes"}},
		{w.arns("cloudformation", stacks...), []string{"cloudformation:DescribeStacks"}},
		{w.arns("events", "rule/"+d.Name("tick")), []string{"events:DescribeRule"}},
	}
	if slices.ContainsFunc(w.plan.crawls, usesSecrets) {
		// The crawls may name more secrets than a policy has room for. This tells only that one exists, and its settings.
		reads = append(reads, access{w.arns("secretsmanager", "secret:*"), []string{"secretsmanager:DescribeSecret"}})
	}
	return reads
}

// operating adds the commands that steer a crawl, and what the alarms' remedies need. Each
// addition widens the reads of its service, and so names only the resources that those lack.
func (w people) operating() []awsiam.PolicyStatement {
	var logs []string
	for _, f := range w.plan.functions(w.plan.crawls) {
		logs = append(logs, "log-group:"+w.plan.logGroup(f.name)+":*")
	}
	return []awsiam.PolicyStatement{
		w.allow(append(w.reads(),
			access{w.tables(table.Sessions), []string{"dynamodb:PutItem", "dynamodb:DeleteItem"}},
			access{nil, []string{putObject, "s3:DeleteObject"}},
			access{nil, []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:PurgeQueue", "sqs:StartMessageMoveTask"}},
			access{nil, []string{"events:EnableRule", "events:DisableRule"}},
			access{w.arns("logs", logs...), []string{"logs:FilterLogEvents", "logs:GetLogEvents", "logs:DescribeLogStreams"}},
		)...),
		// A redrive sends to the live queue in its caller's name. This stands apart, so that nobody can purge one.
		w.allow(access{w.queues("fetch", "store", "intake"), []string{"sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:SendMessage"}}),
	}
}

// allow makes one statement, in which every action applies to every resource of its service.
func (w people) allow(all ...access) awsiam.PolicyStatement {
	var resources, actions []string
	for _, a := range all {
		resources, actions = append(resources, a.resources...), append(actions, a.actions...)
	}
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

// bucketPattern matches a region's bucket by how CloudFormation names it: up to 36 characters of the
// stack's name, then the logical ID and a random end.
func (p plan) bucketPattern(partition, region string) string {
	// This much holds the longest deployment's name and the hyphen after it, so that it tells two deployments apart.
	const keptOfStack = 33
	name := p.deployment.RegionStack(region)
	return "arn:" + partition + ":s3:::" + name[:min(len(name), keptOfStack)] + "*-" + bucketID + "*"
}

func usesSecrets(c *crawl.Crawl) bool {
	return len(crawlfile.Secrets(c))+len(crawlfile.OutputSecrets(c)) > 0
}
