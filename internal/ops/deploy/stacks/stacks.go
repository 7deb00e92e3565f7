// Package stacks describes trawl on AWS: one data stack that owns the global tables,
// and one stack for each region that crawls. Package trawlcdk is its public face.
package stacks

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// Add adds the stacks to an app, whose context holds the settings. Costs and warnings go to notes.
func Add(ctx context.Context, app awscdk.App, notes io.Writer) error {
	return synth(ctx, app, compile, notes)
}

// synth builds the stacks. It checks the settings, crawls and regions first, because compiling is slow.
func synth(ctx context.Context, app awscdk.App, build compiler, notes io.Writer) error {
	given, _ := app.Node().GetAllContext(nil).(map[string]any)
	s, err := readSettings(given, notes)
	if err != nil {
		return err
	}
	crawls, err := loadCrawls(s.crawls, notes)
	if err != nil {
		return err
	}
	p := plan{settings: s, crawls: crawls}
	if err := guard(ctx, p, notes); err != nil {
		return err
	}
	printCosts(notes, p)

	work, err := os.MkdirTemp("", "trawl-synth-")
	if err != nil {
		return fmt.Errorf("make a folder for the functions: %w", err)
	}
	defer os.RemoveAll(work)
	if err := bundle(ctx, p, build, work); err != nil {
		return err
	}

	data := newDataStack(app, p)
	for _, region := range p.regions() {
		newRegionStack(app, p, region, work).AddStackDependency(data, jsii.String("the functions need the tables"))
	}
	return nil
}
