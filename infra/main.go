// Command infra is a CDK app that holds trawl's stacks and nothing else. cdk.json runs it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"trawl/trawlcdk"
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
	settings, _ := app.Node().GetAllContext(nil).(map[string]any)
	if _, err := trawlcdk.Add(ctx, app, settings); err != nil {
		return err
	}
	app.Synth(nil)
	return nil
}
