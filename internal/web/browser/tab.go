package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"trawl/internal/web/download"
)

// tab renders one page.
type tab struct {
	page   Job
	conn   *connection
	id     target.ID
	target *chromedp.Target
	detach context.CancelFunc

	// ctx ends with the page, and its cause says why.
	ctx     context.Context
	fail    context.CancelCauseFunc
	fetches chan struct{}
	traffic traffic

	// mu keeps a handler from starting once close has begun to wait for the handlers.
	mu       sync.Mutex
	handlers sync.WaitGroup
}

func (c *connection) openTab(ctx context.Context, page Job) (*tab, error) {
	setup, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	id, err := c.newTarget(setup, page.Context)
	if err != nil {
		return nil, err
	}
	t := &tab{page: page, conn: c, id: id, fetches: make(chan struct{}, maxFetches)}
	t.ctx, t.fail = context.WithCancelCause(ctx)
	attached, detach := chromedp.NewContext(c.root, chromedp.WithTargetID(id), chromedp.WithDetachOnCancel(), chromedp.WithRuntimeDisabled())
	t.detach = detach
	defer context.AfterFunc(setup, detach)()

	err = chromedp.Do(attached, chromedp.Func(func(_ context.Context, target *chromedp.Target) error {
		t.target = target
		return nil
	}))
	if err == nil {
		err = chromedp.Listen(attached, func(event any) { t.handle(t.target, event) })
	}
	if err == nil {
		err = t.prepare(setup, t.target)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	// chromedp mirrors the document and the traffic, which nothing here reads.
	for _, method := range []string{"CSS.disable", "DOM.disable", "Log.disable", "Network.disable"} {
		_ = t.target.Call(setup, method, cdp.Empty{}, nil)
	}
	t.personalise(setup)
	return t, nil
}

func (t *tab) close() {
	t.mu.Lock()
	t.fail(nil)
	t.mu.Unlock()
	t.handlers.Wait()
	// The tab is closed while its requests are still held, so none slips out.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_, _ = cdp.Call(ctx, t.conn.browser, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
	t.detach()
}

// prepare intercepts the requests of a page, frame or worker, before any of its code runs.
func (t *tab) prepare(ctx context.Context, s session) error {
	return errors.Join(
		s.Call(ctx, fetch.Enable.Method, fetch.EnableParams{}, nil),
		s.Call(ctx, cdppage.Enable.Method, cdppage.EnableParams{}, nil),
		s.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument.Method, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: pageScript}, nil),
		s.Call(ctx, emulation.SetUserAgentOverride.Method, emulation.SetUserAgentOverrideParams{UserAgent: t.page.UserAgent, AcceptLanguage: t.page.Locale}, nil),
		s.Call(ctx, target.SetAutoAttach.Method, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(false)}, nil),
	)
}

// personalise sets the locale and the cookies. It ignores errors: one that Chromium refuses is no reason to lose the page.
func (t *tab) personalise(ctx context.Context) {
	if t.page.Locale != "" {
		_, _ = cdp.Call(ctx, t.target, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: t.page.Locale})
	}
	for _, c := range t.page.Cookies {
		params := network.SetCookieParams{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: &c.Secure, HTTPOnly: &c.HTTPOnly}
		if !c.HostOnly {
			params.Domain = "." + c.Domain
		}
		_, _ = cdp.Call(ctx, t.target, network.SetCookie, params)
	}
}

// handle runs on chromedp's reading goroutine, so it must not wait for the browser.
func (t *tab) handle(s session, event any) {
	switch event := event.(type) {
	case *fetch.EventRequestPaused:
		t.spawn(func() { t.answer(s, event) })
	case *cdppage.EventJavascriptDialogOpening:
		t.spawn(func() {
			_ = s.Call(t.ctx, cdppage.HandleJavaScriptDialog.Method, cdppage.HandleJavaScriptDialogParams{Accept: true}, nil)
		})
	case *target.EventAttachedToTarget:
		t.spawn(func() {
			inner := child{s, event.SessionID}
			_ = t.prepare(t.ctx, inner)
			_ = inner.Call(t.ctx, runtime.RunIfWaitingForDebugger.Method, cdp.Empty{}, nil)
		})
	case *target.EventReceivedMessageFromTarget:
		t.handle(child{s, event.SessionID}, unwrap(event))
	case *inspector.EventTargetCrashed:
		if _, isChild := s.(child); !isChild {
			t.fail(&download.Error{Kind: download.Transient, Reason: "page crashed", Detail: "the page crashed its tab, probably by using too much memory"})
		}
	}
}

func (t *tab) spawn(handler func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() == nil {
		t.handlers.Go(handler)
	}
}

func (t *tab) render(ctx context.Context) ([]byte, error) {
	timer := time.AfterFunc(t.page.Timeout, func() {
		t.fail(&download.Error{Kind: download.Transient, Reason: "render timeout", Detail: fmt.Sprintf(
			"the page did not finish loading in the browser within the limit of %s", t.page.Timeout)})
	})
	defer timer.Stop()
	html, err := t.load()
	_, known := errors.AsType[*download.Error](err)
	switch {
	case err == nil || known:
		return html, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case t.ctx.Err() != nil:
		return nil, context.Cause(t.ctx)
	case t.conn.lost():
		return nil, &download.Error{Kind: download.Transient, Reason: "browser lost", Detail: "the browser crashed or disconnected; the next page restarts it"}
	default:
		return nil, &download.Error{Kind: download.Transient, Reason: "render failed", Detail: err.Error()}
	}
}

func (t *tab) load() ([]byte, error) {
	// A page that never falls quiet is taken as it is, with time left to read it.
	enough := time.Now().Add(t.page.Timeout * 4 / 5)
	opened, err := cdp.Call(t.ctx, t.target, cdppage.Navigate, cdppage.NavigateParams{URL: t.page.URL.String()})
	if err != nil {
		return nil, err
	}
	if opened.ErrorText != "" {
		return nil, errors.New("the browser did not show the page: " + opened.ErrorText)
	}
	if err := t.settle(enough); err != nil {
		return nil, err
	}
	var html string
	if err := t.evaluate(fmt.Sprintf(serialiseScript, t.page.MaxBytes+1), &html); err != nil {
		return nil, err
	}
	if int64(len(html)) > t.page.MaxBytes {
		return nil, &download.Error{Kind: download.Permanent, Reason: "body limit", Detail: fmt.Sprintf(
			"the rendered page is larger than the limit of %d bytes", t.page.MaxBytes)}
	}
	return []byte(html), nil
}

func (t *tab) evaluate(script string, result any) error {
	reply, err := cdp.Call(t.ctx, t.target, runtime.Evaluate, runtime.EvaluateParams{Expression: script, ReturnByValue: new(true)})
	if err != nil {
		return err
	}
	if reply.ExceptionDetails != nil {
		return errors.New("the page's scripts keep its document from being read")
	}
	return json.Unmarshal(reply.Result.Value, result)
}
