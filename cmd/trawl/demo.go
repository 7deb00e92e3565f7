package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/ops/changes"
	"trawl/internal/ops/cost"
	"trawl/internal/ops/demo"
	"trawl/internal/ops/report"
	"trawl/internal/state"
	"trawl/internal/state/records"
	"trawl/shared"
)

// demoRows is how many products the demo prints.
const demoRows = 4

func (a *cli) demoCommand() *cobra.Command {
	var serve bool
	var address string
	command := a.define(&cobra.Command{
		Use:     "demo",
		Short:   "Crawl a built-in shop from two geos; no account, no network",
		Example: "  trawl demo\n  trawl demo --serve     # then, in another terminal: trawl init http://127.0.0.1:8765",
	}, func(ctx context.Context, _ []string) error {
		if address == "" {
			address = map[bool]string{true: "127.0.0.1:8765", false: "127.0.0.1:0"}[serve]
		}
		listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --addr", err)
		}
		server := &http.Server{Handler: demo.NewShop(), ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = server.Serve(listener) }()
		defer func() { _ = server.Close() }()
		url := "http://" + listener.Addr().String()
		if !serve {
			return a.demo(ctx, url)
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

func (a *cli) demo(ctx context.Context, url string) error {
	c, err := loader().Parse("demo.yaml", demo.CrawlFile(url))
	if err != nil {
		return err
	}
	p := backend.InMemory(ctx, c)
	w, err := worker.New(p, worker.Options{})
	if err != nil {
		return err
	}
	began := time.Now()
	if _, err := w.Run(ctx); err != nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	return a.printDemo(ctx, p, time.Since(began))
}

func (a *cli) printDemo(ctx context.Context, p *state.State, took time.Duration) error {
	status, err := report.Read(ctx, p, report.Options{})
	if err != nil {
		return err
	}
	out := newSheet(a.stdout)
	out.row("id", "geo", "name", "price", "currency")
	total := 0
	err = p.Records.Each(ctx, records.Filter{}, func(r shared.Record) error {
		total++
		if total <= demoRows*len(p.Shards) {
			fields := changes.Fields(r)
			text := func(name string) string { return strings.Trim(string(fields[name]), `"`) }
			out.row(r.ID, r.Geo, text("name"), text("price"), text("currency"))
		}
		return nil
	})
	if err != nil {
		return err
	}
	writes := status.Budget.WritesToday
	perPage := float64(writes) / float64(max(1, status.Pages.Done))
	out.row("…")
	out.row()
	out.row(fmt.Sprintf("%s from %s in %s, in %s; %s failed, %s skipped by robots.txt.", plural(total, "record"), plural(status.Pages.Done, "page"),
		plural(len(p.Shards), "geo"), took.Round(10*time.Millisecond), count(status.Pages.Failed), count(status.Skips["robots.txt"])))
	out.row(fmt.Sprintf("Cost on AWS: %s write units, %.1f a page, which is $%.2f of writes per million pages in each region.",
		count(writes), perPage, perPage*1e6*cost.WriteUnitPrice))
	return out.print()
}
