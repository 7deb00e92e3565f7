// Package trawlcdk adds trawl's stacks to a CDK app.
package trawlcdk

import (
	"context"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"trawl/internal/ops/deploy/stacks"
)

// Add adds the stacks to an app, whose context holds the settings.
func Add(ctx context.Context, app awscdk.App) error {
	// Standard output belongs to `cdk synth`, which prints templates there.
	return stacks.Add(ctx, app, os.Stderr)
}
