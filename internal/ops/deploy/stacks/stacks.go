// Package stacks describes trawl on AWS: one data stack that owns the global tables,
// and one stack for each region that crawls. Package trawlcdk is its public face.
package stacks

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"trawl/internal/port/table"
)

// Options are what Add needs besides the app.
type Options struct {
	// Settings are as the context of cdk.json would give them.
	Settings map[string]any
	// Version is that of the functions.
	Version string
	// Notes takes the costs and the warnings.
	Notes io.Writer
}

// Stacks is what Add made.
type Stacks struct {
	Data    awscdk.Stack
	Tables  map[table.Name]awsdynamodb.TableV2
	Regions map[string]Region
}

// Region is one region's stack, and what other stacks may connect to.
type Region struct {
	Stack  awscdk.Stack
	Intake awssqs.IQueue
	Alarms awssns.ITopic
}

// Add adds the stacks to an app or a stage.
func Add(ctx context.Context, scope constructs.Construct, o Options) (*Stacks, error) {
	return add(ctx, scope, o, chooseBinaries())
}

// add checks the settings, crawls and regions first, because compiling is slow.
func add(ctx context.Context, scope constructs.Construct, o Options, binaries binarySource) (*Stacks, error) {
	p, err := newPlan(o)
	if err != nil {
		return nil, err
	}
	if err := guard(ctx, p, o.Notes); err != nil {
		return nil, err
	}
	printCosts(o.Notes, p)
	for _, warning := range p.warnings() {
		fmt.Fprintln(o.Notes, "warning:", warning)
	}

	// The CDK copies a function's folder as the function is added, so this one need not last.
	work, err := os.MkdirTemp("", "trawl-synth-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the functions: %w", err)
	}
	defer os.RemoveAll(work)
	if err := bundle(ctx, p, binaries, work); err != nil {
		return nil, err
	}

	made := &Stacks{Regions: map[string]Region{}}
	made.Data, made.Tables = newDataStack(scope, p)
	for _, name := range p.regions() {
		made.Regions[name] = newRegionStack(scope, p, name, work)
		made.Regions[name].Stack.AddStackDependency(made.Data, jsii.String("the functions need the tables"))
	}
	return made, nil
}
