package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"

	"trawl/internal/app"
	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/monitor"
)

// serveMetrics answers at an address until the command ends.
func (a *cli) serveMetrics(ctx context.Context, c *crawl.Crawl, address string) (*monitor.Monitor, error) {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return nil, usageError("--metrics %q is not HOST:PORT; write 127.0.0.1:9464 for this machine alone, or :9464 for every interface", backend.Shown(address))
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		if network, ok := errors.AsType[*net.OpError](err); ok {
			err = network.Err
		}
		return nil, fmt.Errorf("--metrics: cannot listen on %s (%w); give one of this machine's addresses, and a port that is free", address, err)
	}
	m := monitor.New(c, app.Version, ctx.Done())
	a.closers = append(a.closers, m.Serve(listener, func(err error) { a.say("warning: the metrics are no longer served: %v", err) }))
	a.say("metrics at http://%s/metrics, and health at http://%[1]s/healthz", listener.Addr())
	return m, nil
}

func countsOf(s *backend.Opened, w *worker.Worker) func() monitor.Counts {
	return func() monitor.Counts {
		// Served is read first, so that it is never the larger.
		served := w.Served.Load()
		return monitor.Counts{Observed: w.Observed.Load(), Served: served, Sightings: w.Sightings.Load(), Versions: s.Records.Stored()}
	}
}
