package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/fetcher"
	"trawl/internal/crawl"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/stage"
	"trawl/internal/stage/fetch"
	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

type tryOptions struct {
	url, geo string
	asJSON   bool
}

func (a *cli) tryCommand() *cobra.Command {
	var o tryOptions
	command := a.onFile(&cobra.Command{
		Use:   "try FILE URL-or-PATH",
		Short: "Show what one page yields, storing nothing",
		Long: `Fetch one page as the crawl would, or read a saved one, and show its records, each step
from source to value, why an item or a rule gave no record, and the links that the crawl would follow.`,
		Example: "  trawl try shoes.yaml https://shop.example/p/1 --geo de\n  trawl try shoes.yaml saved.html --url https://shop.example/p/1 --json",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error { return a.try(ctx, c, args[0], &o) })
	command.Flags().BoolVar(&o.asJSON, "json", false, `print {"records": [...], "links": [...]}`)
	command.Flags().StringVar(&o.url, "url", "", "the address of a saved page (default: the first seed)")
	command.Flags().StringVar(&o.geo, "geo", "", "try it as this geo (default: the first)")
	return command
}

func (a *cli) try(ctx context.Context, c *crawl.Crawl, target string, o *tryOptions) error {
	a.warn(c)
	index := slices.IndexFunc(c.Shards, func(s crawl.Shard) bool { return s.Geo == cmp.Or(o.geo, s.Geo) })
	if index < 0 {
		_, err := inGeo(backend.InMemory(ctx, c).Shards, o.geo)
		return err
	}
	saved, err := a.readSaved(c, target)
	if err != nil {
		return err
	}
	u, err := tryAddress(&c.Shards[index], target, saved != nil, o.url)
	if err != nil {
		return err
	}
	tried := *c
	tried.Archive, tried.WritesPerDay, tried.DollarsPerDay = false, 0, 0
	p := backend.InMemory(ctx, &tried)
	shard := p.Shards[index]
	if saved != nil {
		shard.Scope.Assume(u)
	}
	stage, err := fetcher.New(p, fetch.Config{Platform: stage.Laptop(nil)})
	if err != nil {
		return err
	}
	defer stage.Close()
	request, err := tryRequest(shard.Spec, u)
	if err != nil {
		return err
	}
	trial, err := stage.Try(ctx, shard, request, saved)
	if err != nil {
		return err
	}
	if trial.Result != frontier.Fetched {
		return fmt.Errorf("%s: %s", u, strings.Trim(string(trial.Reason)+": "+trial.Detail, ": "))
	}
	stored, err := fetcher.Preview(ctx, p, shard, &trial.Observation)
	if err != nil {
		return err
	}
	return a.printTrial(c, describeTrial(c, trial, stored), o.asJSON)
}

// readSaved reads a saved page as if a site had sent it. It returns nil if the target is a URL.
func (a *cli) readSaved(c *crawl.Crawl, target string) (*download.Response, error) {
	source := a.stdin
	if target != "-" {
		file, err := os.Open(target)
		name := strings.ToLower(target)
		looksSaved := slices.Contains([]string{".html", ".htm", ".json", ".xml", ".csv", ".tsv", ".jsonl", ".ndjson", ".gz", ".pdf"}, filepath.Ext(name)) && !strings.Contains(name, "://")
		if err != nil && (looksSaved || strings.HasPrefix(name, ".") || filepath.IsAbs(name)) {
			return nil, usageError("%v", err)
		}
		if err != nil {
			return nil, nil
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	limit := c.Limits.BodyBytes
	body, err := io.ReadAll(io.LimitReader(source, limit+1))
	if unzipped, zipErr := gzip.NewReader(bytes.NewReader(body)); err == nil && zipErr == nil {
		body, err = io.ReadAll(io.LimitReader(unzipped, limit+1))
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", target, err)
	}
	if int64(len(body)) > limit {
		return nil, fmt.Errorf("%s: body limit: it is over %s bytes; raise limits.body", target, count(limit))
	}
	header := http.Header{}
	kinds := map[string]string{
		".html": "text/html", ".htm": "text/html", ".json": "application/json", ".xml": "application/xml",
		".csv": "text/csv", ".jsonl": "application/x-ndjson", ".ndjson": "application/x-ndjson",
	}
	if kind, ok := kinds[filepath.Ext(strings.TrimSuffix(strings.ToLower(target), ".gz"))]; ok {
		header.Set("Content-Type", kind)
	}
	return &download.Response{Status: http.StatusOK, Header: header, Body: body}, nil
}

func tryAddress(shard *crawl.Shard, target string, saved bool, given string) (weburl.URL, error) {
	switch {
	case !saved && given != "":
		return weburl.URL{}, usageError("--url is for a saved page, and there is no file %s", target)
	case saved && given != "":
		target = given
	case saved && shard.Seeds.Len() > 0:
		target = shard.Seeds.Starts()[0]
	case saved:
		return weburl.URL{}, usageError("give the saved page its address with --url")
	}
	u, err := seedfile.ParseURL(target)
	if err != nil {
		return u, usageError("%v", err)
	}
	return u, nil
}

// tryRequest returns the request of the seed with that URL, which may be a POST or carry values. Any other URL gets a plain GET.
func tryRequest(shard *crawl.Shard, u weburl.URL) (frontier.Request, error) {
	request, found := frontier.Request{URL: u.String()}, false
	err := shard.Seeds.Each(func(seed crawl.Seed) {
		if !found && seed.URL == request.URL {
			request, found = frontier.SeedRequest(seed), true
		}
	})
	request.Seed = true
	return request, err
}
