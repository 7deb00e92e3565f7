package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/deletion"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
)

func (a *cli) deleteCommand() *cobra.Command {
	var picked deletion.Selection
	var yes bool
	command := a.onFile(&cobra.Command{
		Use:   "delete FILE",
		Short: "Delete a crawl's URLs, records, history and cookies, after asking",
		Long: `Delete what a crawl has stored, or only some shards' part of it. Files and long texts
go unless another shard has them. Locally the archive goes too; on AWS it expires by itself.
Today's spend still counts against the budget.
If it is interrupted, nothing crawls or exports those shards until it is run again.

A deployed crawl starts again from its seeds unless it is paused or removed first.`,
		Example: "  trawl delete shoes.yaml\n  trawl delete shoes.yaml --geo de --yes",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.delete(ctx, c, picked, yes) })
	command.Flags().StringVar(&picked.Geo, "geo", "", "only this geo, which the crawl file need no longer have")
	command.Flags().StringVar(&picked.Pool, "pool", "", "only this pool")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func (a *cli) delete(ctx context.Context, c *crawl.Crawl, picked deletion.Selection, yes bool) error {
	if !a.backend.Exists(ctx, c) {
		return errors.New(a.noState(c))
	}
	s, err := a.openAsItIs(ctx, a.backend, c, backend.Operating)
	if err != nil {
		return err
	}
	presence, err := a.backend.Announce(ctx, c)
	if err != nil {
		return err
	}
	defer presence.Close(true)
	all, err := deletion.Shards(ctx, s.State)
	if err != nil {
		return err
	}
	shards, err := inGeo(all, picked.Geo)
	if err != nil {
		return err
	}
	shards = slices.DeleteFunc(shards, func(s *frontier.Shard) bool { return !picked.Covers(s.Spec.Geo, s.Spec.Pool) })
	if len(shards) == 0 {
		return usageError("the crawl has no such shard; `trawl status %s` lists them", c.Path)
	}
	pages, leased, err := deletion.Survey(ctx, shards)
	if err != nil {
		return err
	}
	if leased != nil && !presence.Alone {
		return fmt.Errorf("shard %s is being crawled; `%s` first, and wait a moment", leased, a.commandLine("pause", c))
	}
	if !yes && !a.confirmDeletion(ctx, c, shards, pages) {
		return errors.New("nothing was deleted; answer y, or pass --yes")
	}
	deleted, err := deletion.Run(ctx, s.State, picked, shards, s.ArchiveFolder)
	if err == nil && picked == (deletion.Selection{}) {
		err = s.ForgetFrontier(ctx)
	}
	if err != nil {
		return err
	}
	counts := []string{plural(deleted.Items[table.Records], "record"), plural(deleted.Items[table.History], "older version")}
	if deleted.Files > 0 {
		counts = append(counts, plural(deleted.Files, "file"))
	}
	a.say("%s: deleted %s, and their URLs and cookies", c.Name, strings.Join(counts, ", "))
	return nil
}

func (a *cli) confirmDeletion(ctx context.Context, c *crawl.Crawl, shards []*frontier.Shard, pages int) bool {
	var names []string
	for _, shard := range shards {
		names = append(names, shard.String())
	}
	_, _ = fmt.Fprintf(a.stderr, "Delete %s of crawl %s (%s) with their records, history and files? This can't be undone. [y/N] ",
		plural(pages, "URL"), c.Name, strings.Join(names, ", "))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes" || answer == strings.ToLower(c.Name)
	case <-ctx.Done():
		return false
	}
}
