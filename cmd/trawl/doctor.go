package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"trawl/internal/app"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy/doctor"
	"trawl/internal/ops/deploy/project"
)

func (a *cli) doctorCommand() *cobra.Command {
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:   "doctor FILE",
		Short: "Check what would make a deploy or a deployed crawl fail",
		Long: `Check the credentials, and in each of the crawl's regions the CDK's bootstrap, the stacks, the
concurrency quota, the secrets, the schedule, the dead letters, and whether the deployed crawl
file and version are the local ones. It writes nothing, and exits with 1 if it finds a problem.
Run it beside cdk.json, so that it knows the settings of the next deploy.`,
		Example: "  trawl doctor crawls/shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		if !a.backend.Traits().Regional {
			return usageError("doctor examines an AWS account: add --aws, or use `trawl check` for the file alone")
		}
		a.warn(c)
		settings, err := project.Read(".")
		if err != nil {
			return err
		}
		findings := doctor.Examine(ctx, doctor.Subject{Crawl: c, Deployment: a.deployment, Project: settings, Version: app.Version})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return a.printFindings(findings, asJSON)
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return command
}

// printFindings returns an error if one of them is a problem.
func (a *cli) printFindings(findings []doctor.Finding, asJSON bool) (err error) {
	levels, sheet := map[doctor.Level]int{}, newSheet(a.stdout)
	for _, f := range findings {
		levels[f.Level]++
		sheet.row(f.Level, f.Region, f.Check, f.Message)
		if f.Remedy != "" {
			sheet.row("", "", "", "remedy: "+f.Remedy)
		}
	}
	if asJSON {
		err = a.printJSON(map[string]any{"ok": levels[doctor.Problem] == 0, "findings": findings})
	} else {
		err = sheet.print()
	}
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s, %s", plural(levels[doctor.Problem], "problem"), plural(levels[doctor.Warning], "warning"))
	if levels[doctor.Problem] > 0 {
		return &exitError{exitFailed, summary}
	}
	a.say("%s", summary)
	return nil
}
