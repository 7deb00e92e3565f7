package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/crawl"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/table/dynamo"
)

func (a *cli) tablesCommand() *cobra.Command {
	const example = "  AWS_ENDPOINT_URL=http://127.0.0.1:4567 trawl tables create shoes.yaml"
	tables := &cobra.Command{Use: "tables", Short: "Create the DynamoDB tables without CDK", Example: example}
	a.define(tables, func(context.Context, []string) error { return usageError("use `trawl tables create FILE`") })
	tables.AddCommand(a.onFile(&cobra.Command{
		Use:   "create FILE",
		Short: "Create the tables in one region, for an emulator or `run --aws`",
		Long: `Create the DynamoDB tables in AWS_REGION, leaving any that exist. They have no replicas
and no backups, and cdk deploy can't adopt them.`,
		Example: example,
	}, func(ctx context.Context, _ *crawl.Crawl, _ []string) error {
		config, err := awsconf.Load(ctx)
		if err != nil {
			return err
		}
		created, err := dynamo.New(config, a.deployment.String()).CreateTables(ctx)
		if len(created) > 0 {
			a.say("created %s in %s", strings.Join(created, ", "), config.Region)
		} else if err == nil {
			a.say("the tables already exist in %s", config.Region)
		}
		return err
	}))
	return tables
}
