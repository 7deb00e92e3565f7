package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/port/table"
)

// newDataStack owns the global tables. The other stacks know them by their fixed
// names, so no reference crosses a region.
func newDataStack(app awscdk.App, p plan) awscdk.Stack {
	stack := newStack(app, p, p.deployment.DataStack(), p.home, "trawl: the global tables and the dashboard")
	var replicas []*awsdynamodb.ReplicaTableProps
	for _, region := range without(p.replicas(), p.home) {
		replicas = append(replicas, &awsdynamodb.ReplicaTableProps{Region: &region})
	}
	for _, name := range table.Names() {
		if name.Global() {
			newGlobalTable(stack, p, name, replicas)
		}
	}
	newDashboard(stack, p)
	addLakeTables(stack, p)
	output(stack, outputReplicas, jsii.String(strings.Join(p.replicas(), ",")))
	return stack
}

func newGlobalTable(stack awscdk.Stack, p plan, name table.Name, replicas []*awsdynamodb.ReplicaTableProps) {
	ceiling := p.writeCeiling()
	global := awsdynamodb.NewTableV2(stack, jsii.String(string(name)), &awsdynamodb.TablePropsV2{
		TableName:           jsii.String(p.deployment.Table(name)),
		PartitionKey:        key(table.AttrPK),
		SortKey:             key(table.AttrSK),
		TimeToLiveAttribute: jsii.String(table.AttrExpires),
		Billing:             awsdynamodb.Billing_OnDemand(&awsdynamodb.MaxThroughputProps{MaxWriteRequestUnits: jsii.Number(ceiling)}),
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
			MaxWriteRequestUnits: jsii.Number(ceiling),
		})
	}
}

// newRegionalTable is deleted with its stack, because it holds only sessions, which a new login replaces.
func newRegionalTable(stack awscdk.Stack, p plan, name table.Name) awsdynamodb.Table {
	return awsdynamodb.NewTable(stack, jsii.String(string(name)), &awsdynamodb.TableProps{
		TableName:            jsii.String(p.deployment.Table(name)),
		PartitionKey:         key(table.AttrPK),
		SortKey:              key(table.AttrSK),
		TimeToLiveAttribute:  jsii.String(table.AttrExpires),
		BillingMode:          awsdynamodb.BillingMode_PAY_PER_REQUEST,
		MaxWriteRequestUnits: jsii.Number(p.writeCeiling()),
		RemovalPolicy:        awscdk.RemovalPolicy_DESTROY,
	})
}

func key(attribute string) *awsdynamodb.Attribute {
	return &awsdynamodb.Attribute{Name: &attribute, Type: awsdynamodb.AttributeType_STRING}
}
