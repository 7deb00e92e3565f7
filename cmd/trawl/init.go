package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/export"
	"trawl/internal/ops/scaffold"
)

func (a *cli) initCommand() *cobra.Command {
	var output string
	var force bool
	var onAWS projectOptions
	command := a.define(&cobra.Command{
		Use:     "init [URL|FOLDER]",
		Short:   "Look at a site and write a crawl file for it, or lay out a folder to deploy from",
		Long:    "Read a site's robots.txt, its sitemaps and a few pages, politely, and write a short crawl\nfile that works as it is. The file's name goes to standard output.\n\nWith --aws, lay out FOLDER, or this one, for `cdk deploy --all`.",
		Example: "  trawl init https://shop.example\n  trawl init shop.example -o crawls/shoes.yaml\n  trawl init --aws --home eu-west-1 --alarm-email ops@example.com",
	}, func(ctx context.Context, args []string) error {
		switch {
		case onAWS.wanted && (output != "" || strings.Contains(strings.Join(args, ""), "://")):
			return usageError("init --aws takes a folder, and no URL or -o; afterwards run `trawl init URL -o crawls/NAME.yaml`")
		case onAWS.wanted:
			return a.initProject(cmp.Or(strings.Join(args, ""), "."), onAWS, force)
		case onAWS != projectOptions{}:
			return usageError("--deployment, --home and --alarm-email need --aws")
		case len(args) == 0:
			return usageError("URL is missing: trawl init URL, or trawl init --aws [FOLDER]")
		}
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
	onAWS.addTo(command.Flags())
	return command
}
