package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/ui"
)

const (
	uiPort = 8729
	// The page refreshes less often where reads are billed.
	uiEvery       = 2 * time.Second
	uiEveryBilled = 15 * time.Second
)

func (a *cli) uiCommand() *cobra.Command {
	var address string
	var port uint16
	command := &cobra.Command{
		Use:     "ui FILE",
		Short:   "See what changed, search the records and find what is broken, in your browser",
		Example: "  trawl ui shoes.yaml\n  trawl ui shoes.yaml --aws --port 9000",
	}
	a.onFile(command, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		listener, err := listenForUI(ctx, address, port, command.Flags().Changed("port"))
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		return a.serveUI(ctx, c, listener)
	})
	command.Flags().StringVar(&address, "addr", "127.0.0.1", "the loopback `address` to serve on, with or without a port")
	command.Flags().Uint16Var(&port, "port", uiPort, "the `port` to serve on; 0 picks a free one, as does the default when it is taken")
	return command
}

// listenForUI falls back to a free port only if the user chose none.
func listenForUI(ctx context.Context, address string, port uint16, chosen bool) (net.Listener, error) {
	host, service := strings.Trim(address, "[]"), strconv.Itoa(int(port))
	if h, s, err := net.SplitHostPort(address); err == nil {
		if _, err := strconv.ParseUint(s, 10, 16); err != nil {
			return nil, usageError("--addr %q: the port must be a number from 0 to 65535", address)
		}
		if chosen && s != service {
			return nil, usageError("--addr %s and --port %d name different ports; give one of them", address, port)
		}
		host, service, chosen = h, s, true
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !ui.IsLoopback(host) {
		return nil, usageError("--addr %q is not a loopback address, and the page has no login; use 127.0.0.1 or ::1, and `ssh -L` from another machine", address)
	}
	var config net.ListenConfig
	listener, err := config.Listen(ctx, "tcp", net.JoinHostPort(host, service))
	if err != nil && !chosen {
		listener, err = config.Listen(ctx, "tcp", net.JoinHostPort(host, "0"))
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --addr or --port (0 picks a free one)", err)
	}
	return listener, nil
}

func (a *cli) serveUI(ctx context.Context, c *crawl.Crawl, listener net.Listener) error {
	source := &uiSource{backend: a.backend, path: c.Path, commandLine: a.commandLine}
	defer source.end()
	// If the state can't be opened at all, the command fails instead of serving a page of errors.
	if _, err := source.open(ctx); err != nil {
		return err
	}
	config := ui.Config{Open: source.open, Every: uiEvery, Billed: a.backend.Traits().BilledReads}
	if config.Billed {
		config.Every = uiEveryBilled
	}
	page := ui.New(config)
	if !config.Billed {
		go page.Sample(ctx)
	}
	if _, err := fmt.Fprintf(a.stdout, "http://%s/\n", listener.Addr()); err != nil {
		return err
	}
	a.say("showing crawl %s until Ctrl-C", c.Name)
	server := &http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return &exitError{status: exitInterrupted}
}

// uiSource follows a crawl for as long as the page is up: its file may be edited,
// and its local state may appear, or be removed and made again.
type uiSource struct {
	backend     backend.Backend
	path        string
	commandLine func(name string, c *crawl.Crawl) string

	mu    sync.Mutex
	ended bool
	crawl *crawl.Crawl
	state *backend.Opened
	// file is the crawl file as it was when last read; nil if it was not there.
	file os.FileInfo
}

func (u *uiSource) open(ctx context.Context) (ui.State, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended {
		return ui.State{}, os.ErrClosed
	}
	file, _ := os.Stat(u.path)
	edited := u.crawl == nil || file != nil && (u.file == nil || !file.ModTime().Equal(u.file.ModTime()))
	if edited {
		c, err := loader().Load(u.path)
		if err != nil {
			return ui.State{}, err
		}
		u.crawl, u.file = c, file
	}
	if edited || u.state == nil || u.state.Replaced() {
		u.closeState()
		s, err := u.backend.Open(ctx, u.crawl, backend.Reading)
		if err != nil {
			return ui.State{}, err
		}
		u.state = s
	}
	if err := u.state.Control.CheckArrival(ctx); err != nil {
		return ui.State{}, err
	}
	return ui.State{State: u.state.State, Where: u.state.Where, Start: u.commandLine("run", u.crawl), NoWorker: u.backend.NoWorker(u.crawl)}, nil
}

// end closes the state, and keeps a read that is under way from opening it again.
func (u *uiSource) end() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ended = true
	u.closeState()
}

func (u *uiSource) closeState() {
	if u.state != nil {
		u.state.Close()
		u.state = nil
	}
}
