package main

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/stage/intake"
)

func (a *cli) addCommand() *cobra.Command {
	var geo string
	command := a.onFile(&cobra.Command{
		Use:   "add FILE [URL...]",
		Short: "Admit URLs, from the arguments or standard input",
		Long: `Admit URLs to every shard whose scope allows them. Those already known are left as
they are. Standard input is read like a seeds file. If any URL is refused the others
are still admitted, and the exit status is 1.`,
		Example: "  trawl add shoes.yaml https://shop.example/p/7\n  trawl add shoes.yaml --aws < urls.txt",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error {
		seeds, refused, err := a.readSeeds(args)
		if err != nil {
			return err
		}
		return a.add(ctx, c, geo, seeds, refused)
	})
	command.Flags().StringVar(&geo, "geo", "", "only this geo")
	return command
}

func (a *cli) readSeeds(args []string) (seeds []crawl.Seed, refused []string, err error) {
	if len(args) == 0 && isTerminal(a.stdin) {
		return nil, nil, usageError("give the URLs as arguments, or on standard input")
	}
	for _, arg := range args {
		if arg == "-" {
			continue
		}
		u, err := seedfile.ParseURL(arg)
		if err != nil {
			return nil, nil, usageError("%v; nothing was added", err)
		}
		seeds = append(seeds, crawl.Seed{URL: u.String()})
	}
	if len(args) > 0 && !slices.Contains(args, "-") {
		return seeds, nil, nil
	}
	data, err := io.ReadAll(a.stdin)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return seeds, nil, err
	}
	var list seedfile.List
	if err := list.Read("standard input", bytes.NewReader(data)); err != nil {
		return nil, nil, usageError("%v", err)
	}
	for _, note := range list.Notes {
		a.say("warning: %s", note)
	}
	listed, err := list.Seeds.Slice(0, list.Seeds.Len())
	return append(seeds, listed...), list.Warnings, err
}

func (a *cli) add(ctx context.Context, c *crawl.Crawl, geo string, seeds []crawl.Seed, refused []string) error {
	s, err := a.open(ctx, c, backend.Operating)
	if err != nil {
		return err
	}
	shards, err := inGeo(s.Shards, geo)
	if err != nil {
		return err
	}
	requests, outside := intake.Sort(shards, seeds)
	refused = append(refused, outside...)
	for i, shard := range shards {
		_, owned, err := s.AtOwner(ctx, shard)
		if err != nil {
			return err
		}
		added, cut, err := intake.Admit(ctx, owned, requests[i])
		if err != nil {
			return err
		}
		a.say("%s: added %s, %s already known", shard, plural(added, "URL"), count(len(requests[i])-added-cut))
		if cut > 0 {
			refused = append(refused, shard.String()+": "+plural(cut, "URL")+" over scope.max_pages")
		}
	}
	for i, reason := range refused {
		if i == 20 {
			a.say("and %s more", count(len(refused)-i))
			break
		}
		a.say("not added: %s", reason)
	}
	if len(refused) > 0 {
		return &exitError{status: exitFailed}
	}
	return nil
}
