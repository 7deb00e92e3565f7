// Package fetcher assembles the fetch stage. It is a package of its own so that
// the claim and store functions carry no HTTP client and no browser.
package fetcher

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"trawl/internal/app"
	"trawl/internal/extract/pdf"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/web/browser"
	"trawl/internal/web/download"
)

// Fetcher is a fetch stage with its connections, which last from batch to batch.
type Fetcher struct {
	stage    *fetch.Stage
	pipeline *state.State
	guard    download.Guard

	mu      sync.Mutex
	clients map[string]*download.Client

	browserMu sync.Mutex
	browser   *browser.Browser
}

// New completes config from the pipeline.
func New(p *state.State, config fetch.Config) (*Fetcher, error) {
	f := &Fetcher{
		pipeline: p, clients: map[string]*download.Client{},
		guard: download.Guard{Allow: p.Crawl.Scope.AllowNetworks, RuntimeAPI: os.Getenv("AWS_LAMBDA_RUNTIME_API")},
	}
	if config.Platform.PrivateSeeds {
		f.guard.Named = func(hostname string) bool {
			return slices.ContainsFunc(p.Shards, func(s *frontier.Shard) bool { return s.Scope.Names(hostname) })
		}
	}
	config.Crawl, config.Shards, config.Control, config.Records, config.Sessions = p.Crawl, p.Shards, p.Control, p.Records, p.Sessions
	config.Archive, config.Browser = p.Archive, f
	config.ArchivePrefix, config.Software = deploy.ArchivePrefix, app.Software
	if config.Client == nil {
		config.Client = f.client
	}
	if config.PDFs == nil {
		config.PDFs = pdf.NewReader(cacheDir())
	}
	var err error
	f.stage, err = fetch.New(config)
	return f, err
}

// cacheDir is where the PDF reader keeps its compiled code, or empty if the user has no such folder.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "trawl", "pdf")
}

// Run works through one lease.
func (f *Fetcher) Run(ctx context.Context, lease *frontier.Lease) error {
	return f.stage.Run(ctx, lease)
}

// Try observes one request, or a saved page, and stores nothing.
func (f *Fetcher) Try(ctx context.Context, shard *frontier.Shard, request frontier.Request, saved *download.Response) (*fetch.Trial, error) {
	return f.stage.Try(ctx, shard, request, saved)
}

// Reextract applies the current rules to a shard's archived pages.
func (f *Fetcher) Reextract(ctx context.Context, shard *frontier.Shard, total *fetch.Reread) error {
	return f.stage.Reextract(ctx, shard, total)
}

func (f *Fetcher) client(proxy string) (fetch.Client, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.clients[proxy] == nil {
		client, err := download.New(download.Options{Guard: f.guard, Proxy: proxy})
		if err != nil {
			return nil, err
		}
		f.clients[proxy] = client
	}
	return f.clients[proxy], nil
}

// Check finds a missing secret or browser before any request is made.
func (f *Fetcher) Check(ctx context.Context, shards []*frontier.Shard) error {
	for _, shard := range shards {
		if err := f.pipeline.Sessions.Check(ctx, shard.Spec); err != nil {
			return err
		}
	}
	if len(f.pipeline.Crawl.Render) == 0 || len(shards) == 0 {
		return nil
	}
	_, err := f.openBrowser(ctx)
	return err
}

// Render implements getter.Renderer. The browser is started by the first page that needs it.
func (f *Fetcher) Render(ctx context.Context, page browser.Job) ([]byte, error) {
	b, err := f.openBrowser(ctx)
	if err != nil {
		return nil, err
	}
	return b.Render(ctx, page)
}

func (f *Fetcher) openBrowser(ctx context.Context) (b *browser.Browser, err error) {
	f.browserMu.Lock()
	defer f.browserMu.Unlock()
	if f.browser != nil {
		return f.browser, nil
	}
	endpoint := ""
	if f.pipeline.Crawl.Browser != "" {
		endpoint, err = f.pipeline.Secrets.Get(ctx, f.pipeline.Crawl.Browser)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", browser.ErrUnavailable, err)
		}
	}
	f.browser, err = browser.Open(ctx, endpoint)
	return f.browser, err
}

// Close ends the connections and the browser. It follows the last batch.
func (f *Fetcher) Close() {
	for _, client := range f.clients {
		client.Close()
	}
	f.CloseBrowser()
}

// CloseBrowser lets go of the browser while no batch runs. The next page that needs one opens it again.
func (f *Fetcher) CloseBrowser() {
	f.browserMu.Lock()
	defer f.browserMu.Unlock()
	if f.browser != nil {
		f.browser.Close()
		f.browser = nil
	}
}
