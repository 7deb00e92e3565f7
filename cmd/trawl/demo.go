package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/ops/changes"
	"trawl/internal/ops/demo"
	"trawl/internal/ops/report"
	"trawl/internal/state"
	"trawl/internal/state/bill"
	"trawl/internal/state/feed"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// demoRows is how many records, and how many changes, the demo prints.
const demoRows = 4

func (a *cli) demoCommand() *cobra.Command {
	var serve bool
	var address string
	command := a.define(&cobra.Command{
		Use:     "demo",
		Short:   "Crawl a built-in shop on two days, with an alert; no account, no network",
		Example: "  trawl demo\n  trawl demo --serve     # then, in another terminal: trawl init http://127.0.0.1:8765",
	}, func(ctx context.Context, _ []string) error {
		if address == "" {
			address = map[bool]string{true: "127.0.0.1:8765", false: "127.0.0.1:0"}[serve]
		}
		listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --addr", err)
		}
		shop, slack, routes := demo.NewShop(), &demo.Slack{}, http.NewServeMux()
		routes.Handle("/", shop)
		if !serve {
			routes.Handle("POST "+demo.SlackPath, slack)
		}
		server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
		defer func() { _ = server.Close() }()
		url := "http://" + listener.Addr().String()
		if !serve {
			return a.demo(ctx, shop, slack, url)
		}
		a.say("the demo shop is up until Ctrl-C; try `trawl init %s`", url)
		if _, err := fmt.Fprintln(a.stdout, url); err != nil {
			return err
		}
		<-ctx.Done()
		return &exitError{status: exitInterrupted}
	})
	command.Flags().BoolVar(&serve, "serve", false, "only serve the shop, to try the other commands on")
	command.Flags().StringVar(&address, "addr", "", "the `address` to serve on (default with --serve: 127.0.0.1:8765)")
	return command
}

// demo crawls the shop on two days, with an output to a stand-in for Slack.
func (a *cli) demo(ctx context.Context, shop *demo.Shop, slack *demo.Slack, url string) error {
	c, err := loader().Parse("demo.yaml", append(demo.CrawlFile(url), demo.Alert(url)...))
	if err != nil {
		return err
	}
	s, out := backend.InMemory(ctx, c), newSheet(a.stdout)
	began := time.Now()
	if err := crawlOnce(ctx, s); err != nil {
		return err
	}
	if err := describeDayOne(ctx, out, s, time.Since(began)); err != nil {
		return err
	}

	shop.NextDay()
	dayTwo := s.Feed.FromNow()
	for _, shard := range s.Shards {
		if _, err := shard.Recrawl(ctx, func(*frontier.Page, weburl.URL) bool { return true }); err != nil {
			return err
		}
	}
	if err := crawlOnce(ctx, s); err != nil {
		return err
	}
	if err := describeDayTwo(ctx, out, s, dayTwo); err != nil {
		return err
	}

	delivery, err := worker.Delivery(ctx, s, c.Outputs, a.sayWarning)
	if err != nil {
		return err
	}
	if err := delivery.Drain(ctx, c.Outputs); err != nil {
		return err
	}
	out.section("An alert, for when: " + c.Outputs[0].When)
	for line := range strings.SplitSeq(slack.Text(), "\n") {
		out.row("", line)
	}
	return out.print()
}

func crawlOnce(ctx context.Context, s *state.State) error {
	w, err := worker.New(s, worker.Options{})
	if err == nil {
		_, err = w.Run(ctx)
	}
	return errors.Join(err, ctx.Err())
}

func fieldText(r shared.Record, name string) string {
	return strings.Trim(string(changes.Fields(r)[name]), `"`)
}

func describeDayOne(ctx context.Context, out *sheet, s *state.State, took time.Duration) error {
	status, err := report.Read(ctx, s, report.Options{})
	if err != nil {
		return err
	}
	var all []shared.Record
	err = s.Records.Each(ctx, records.Filter{}, func(r shared.Record) error {
		all = append(all, r)
		return nil
	})
	out.section(fmt.Sprintf("Day 1: %s from %s in %s, in %s; %s failed, %s skipped by robots.txt", plural(len(all), "record"), plural(status.Pages.Done, "page"),
		plural(len(s.Shards), "geo"), took.Round(10*time.Millisecond), count(status.Pages.Failed), count(status.Skips["robots.txt"])))
	for _, r := range all[:min(len(all), demoRows)] {
		out.row("", r.ID, r.Geo, fieldText(r, "name"), fieldText(r, "price")+" "+fieldText(r, "currency"))
	}
	perPage := float64(status.Budget.WritesToday) / float64(max(1, status.Pages.Done))
	out.row("", fmt.Sprintf("… On AWS that is %.1f write units a page, or $%.2f a million pages in each region.", perPage, perPage*1e6*bill.WriteUnitPrice))
	return err
}

func describeDayTwo(ctx context.Context, out *sheet, s *state.State, from feed.Cursor) error {
	var events []shared.Event
	err := s.Feed.Each(ctx, feed.Query{After: from}, func(page feed.Page) error {
		events = append(events, page.Events...)
		return nil
	})
	slices.SortFunc(events, func(a, b shared.Event) int {
		return strings.Compare(a.Record.ID+a.Record.Geo, b.Record.ID+b.Record.Geo)
	})
	out.section("Day 2: " + plural(len(events), "change"))
	for _, e := range events[:min(len(events), demoRows)] {
		out.row("", e.Record.ID, e.Record.Geo, fieldText(e.Record, "name"), changes.Event(e))
	}
	out.row("", "…")
	return err
}
