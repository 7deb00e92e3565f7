package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/port/table"
)

// newDataStack owns the global tables. The other stacks know them by their fixed
// names, so no reference crosses a region.
func newDataStack(scope constructs.Construct, p plan) (awscdk.Stack, map[table.Name]awsdynamodb.TableV2) {
	stack := newStack(scope, p, p.deployment.DataStack(), p.home, "trawl: the global tables and the dashboard")
	var replicas []*awsdynamodb.ReplicaTableProps
	for _, region := range without(p.replicas(), p.home) {
		replicas = append(replicas, &awsdynamodb.ReplicaTableProps{Region: &region})
	}
	tables := map[table.Name]awsdynamodb.TableV2{}
	for _, name := range table.Names() {
		if name.Global() {
			tables[name] = newGlobalTable(stack, p, name, replicas)
		}
	}
	newDashboard(stack, p)
	addLakeTables(stack, p)
	addPolicies(stack, p)
	outputList(stack, deployed.Replicas, p.replicas())
	outputList(stack, deployed.Settings, p.given)
	return stack, tables
}

func newGlobalTable(stack awscdk.Stack, p plan, name table.Name, replicas []*awsdynamodb.ReplicaTableProps) awsdynamodb.TableV2 {
	global := awsdynamodb.NewTableV2(stack, jsii.String(string(name)), &awsdynamodb.TablePropsV2{
		TableName:           jsii.String(p.deployment.Table(name)),
		PartitionKey:        key(table.AttrPK),
		SortKey:             key(table.AttrSK),
		TimeToLiveAttribute: jsii.String(table.AttrExpires),
		Billing:             awsdynamodb.Billing_OnDemand(&awsdynamodb.MaxThroughputProps{MaxWriteRequestUnits: p.writeMaximum()}),
		Replicas:            &replicas,
		// Replication needs the stream, which cannot be added along with a first replica.
		DynamoStream:       awsdynamodb.StreamViewType_NEW_AND_OLD_IMAGES,
		DeletionProtection: jsii.Bool(true),
		RemovalPolicy:      awscdk.RemovalPolicy_RETAIN,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
			PointInTimeRecoveryEnabled: jsii.Bool(true),
		},
	})
	if name.Indexed() {
		global.AddGlobalSecondaryIndex(&awsdynamodb.GlobalSecondaryIndexPropsV2{
			IndexName:            jsii.String(table.DueIndex),
			PartitionKey:         key(table.AttrStripe),
			SortKey:              key(table.AttrSlot),
			ProjectionType:       awsdynamodb.ProjectionType_KEYS_ONLY,
			MaxWriteRequestUnits: p.writeMaximum(),
		})
	}
	return global
}

// newRegionalTable is deleted with its stack, because it holds only sessions, which a new login replaces.
func newRegionalTable(stack awscdk.Stack, p plan, name table.Name) awsdynamodb.Table {
	return awsdynamodb.NewTable(stack, jsii.String(string(name)), &awsdynamodb.TableProps{
		TableName:            jsii.String(p.deployment.Table(name)),
		PartitionKey:         key(table.AttrPK),
		SortKey:              key(table.AttrSK),
		TimeToLiveAttribute:  jsii.String(table.AttrExpires),
		BillingMode:          awsdynamodb.BillingMode_PAY_PER_REQUEST,
		MaxWriteRequestUnits: p.writeMaximum(),
		RemovalPolicy:        awscdk.RemovalPolicy_DESTROY,
	})
}

func key(attribute string) *awsdynamodb.Attribute {
	return &awsdynamodb.Attribute{Name: &attribute, Type: awsdynamodb.AttributeType_STRING}
}
