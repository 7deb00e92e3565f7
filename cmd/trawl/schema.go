package main

import (
	"context"

	"github.com/spf13/cobra"

	"trawl/shared"
)

func (a *cli) schemaCommand() *cobra.Command {
	return a.define(&cobra.Command{
		Use:     "schema",
		Short:   "Print the crawl file's JSON Schema, for editors",
		Example: "  trawl schema > crawl.schema.json",
	}, func(context.Context, []string) error {
		_, err := a.stdout.Write(shared.Schema())
		return err
	})
}
