// Package fetchfunc is the handler of the fetch function, which downloads the batches of a message.
package fetchfunc

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/app/fetcher"
	"trawl/internal/app/function"
	"trawl/internal/extract/pdf"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/queue"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
)

// Config is the function's part of the deployment.
type Config struct {
	// Store is the store function's queue.
	Store queue.Sender
	// Client replaces the HTTP client in simulations. Nil is the real one.
	Client func(proxy string) (fetch.Client, error)
}

// Handler keeps each crawl's connections from one invocation to the next.
type Handler struct {
	env      *function.Env
	fetchers map[string]*fetcher.Fetcher
}

// New returns a handler for all the deployed crawls.
func New(env *function.Env, config Config) (*Handler, error) {
	h := &Handler{env: env, fetchers: map[string]*fetcher.Fetcher{}}
	// The crawls share one PDF reader, whose memory is bounded. A function has no disk that outlasts it.
	pdfs := pdf.NewReader("")
	for _, s := range env.Crawls {
		f, err := fetcher.New(s, fetch.Config{Platform: env.Platform, SpillPrefix: deploy.SpillPrefix, Client: config.Client, PDFs: pdfs, Send: function.Sender[message.Result](config.Store)})
		if err != nil {
			return nil, err
		}
		h.fetchers[s.Crawl.Name] = f
	}
	return h, nil
}

// Handle works on all the leases of the event's messages side by side.
func (h *Handler) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	// Lambda freezes the process between invocations. A remote browser would stay taken, and
	// billed, until the socket died unnoticed, and the next page would wait out a timeout on it.
	for _, f := range h.fetchers {
		defer f.CloseBrowser()
	}
	return h.env.Each(event, func(record *events.SQSMessage) error { return h.fetch(ctx, record) }), nil
}

func (h *Handler) fetch(ctx context.Context, record *events.SQSMessage) error {
	var pack message.Pack
	if err := h.env.Open(ctx, record, &pack); err != nil {
		return err
	}
	if len(pack.Leases) == 0 {
		return errors.New("the message holds no lease")
	}
	failures := make([]error, len(pack.Leases))
	var group sync.WaitGroup
	for i := range pack.Leases {
		// The lease of a crawl that is no longer deployed is left to expire.
		if f := h.fetchers[pack.Leases[i].Crawl]; f != nil {
			group.Go(func() {
				if err := f.Run(ctx, &pack.Leases[i]); !errors.Is(err, budget.ErrSpent) {
					failures[i] = err
				}
			})
		}
	}
	group.Wait()
	return errors.Join(failures...)
}
