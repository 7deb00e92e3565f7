package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"trawl/internal/app"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/export"
	"trawl/internal/ops/scaffold"
)

func (a *cli) initCommand() *cobra.Command {
	var output string
	var force bool
	command := a.define(&cobra.Command{
		Use:     "init URL",
		Short:   "Look at a site and write a crawl file for it",
		Long:    "Read a site's robots.txt, its sitemaps and a few pages, politely, and write a short crawl\nfile that works as it is. The file's name goes to standard output.",
		Example: "  trawl init https://shop.example\n  trawl init shop.example -o crawls/shoes.yaml",
	}, func(ctx context.Context, args []string) error {
		if _, err := seedfile.ParseURL(args[0]); err != nil {
			return usageError("%v", err)
		}
		var progress func(string)
		if isTerminal(a.stderr) {
			progress = func(line string) { a.say("%s", line) }
		}
		draft, err := scaffold.Draft(ctx, args[0], app.Software, progress)
		if err != nil {
			return err
		}
		for _, note := range draft.Notes {
			a.say("%s", note)
		}
		path := cmp.Or(output, draft.Name+".yaml")
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !force {
			return fmt.Errorf("%s already exists; choose another name with -o, or replace it with --force", path)
		}
		err = export.ToFile(path, func(w io.Writer) error {
			_, err := w.Write(draft.YAML)
			return err
		})
		if err != nil || path == "-" {
			return err
		}
		a.say("wrote %s; next: trawl run %[1]s", path)
		_, err = fmt.Fprintln(a.stdout, path)
		return err
	})
	command.Flags().StringVarP(&output, "output", "o", "", "write to this `path`, or - for standard output (default: the site's name, .yaml)")
	command.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return command
}
