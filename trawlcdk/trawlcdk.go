// Package trawlcdk adds trawl's stacks to a CDK app of your own. docs/deploy.md has the
// settings, and the lines that your go.mod needs.
package trawlcdk

import (
	"context"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"

	"trawl/internal/app"
	"trawl/internal/ops/deploy/stacks"
	"trawl/internal/port/table"
)

// Deployment is what Add made.
type Deployment struct {
	// Data is the stack in the home region that owns the global tables.
	Data awscdk.Stack
	// A table's grants and metrics are for the home region. Use its Replica method for another.
	Records, History, Frontier, Control awsdynamodb.TableV2
	// Regions holds each region that crawls, by its name.
	Regions map[string]Region
}

// Region is the part of a deployment that crawls in one region.
type Region struct {
	Stack awscdk.Stack
	// Intake takes messages with URLs to crawl.
	Intake awssqs.IQueue
	// Alarms is the topic that the region's alarms notify.
	Alarms awssns.ITopic
}

// Add adds a deployment's stacks to an app or a stage, and compiles the functions. settings
// has the names and values that the context of cdk.json would, and needs at least "home".
// Costs and warnings go to standard error, since `cdk synth` prints templates to standard output.
func Add(ctx context.Context, scope constructs.Construct, settings map[string]any) (*Deployment, error) {
	made, err := stacks.Add(ctx, scope, stacks.Options{Settings: settings, Version: app.Version, Notes: os.Stderr})
	if err != nil {
		return nil, err
	}
	d := &Deployment{
		Data: made.Data, Regions: map[string]Region{},
		Records: made.Tables[table.Records], History: made.Tables[table.History],
		Frontier: made.Tables[table.Frontier], Control: made.Tables[table.Control],
	}
	for name, region := range made.Regions {
		d.Regions[name] = Region(region)
	}
	return d, nil
}
