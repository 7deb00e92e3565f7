// Command infra is trawl's CDK app: one data stack that owns the global tables,
// and one stack for each region that crawls. cdk.json runs it.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	defer jsii.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	app := awscdk.NewApp(nil)
	// Standard output belongs to `cdk synth`, which prints templates there.
	return synth(ctx, app, compile, os.Stderr)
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
	app.Synth(nil)
	return nil
}
