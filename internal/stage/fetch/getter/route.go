package getter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"trawl/internal/extract"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/sitemap"
	"trawl/internal/web/weburl"
)

// errEnded stops the redirects of a route whose observation is complete.
var errEnded = errors.New("the route has ended")

// route is one task's way through its redirects. Each hop is paced, and checked
// against scope and robots.txt, like a URL of its own.
type route struct {
	getter *Getter
	task   *frontier.Task
	login  *sessions.Login
	hop    redirect.Hop
	// current is the observation of the URL that the content will belong to, identity is
	// that URL's, and before what it gave last time. A permanent redirect changes all three.
	current  message.Observation
	identity string
	before   frontier.Yield
	// trail holds the URLs that have answered. The last request was sent, and at is when.
	trail []weburl.URL
	sent  download.Request
	at    stamp.Time
	// temporary is set once any redirect on the way may lead elsewhere next time.
	temporary bool
	result    Result
}

func (g *Getter) newRoute(task *frontier.Task, u weburl.URL) *route {
	request := &task.Request
	return &route{
		getter: g, task: task, login: g.Visitor.Session.Login(),
		hop:      redirect.Hop{URL: u, Method: request.Method, Body: request.Body, ContentType: request.ContentType},
		current:  message.Observation{Outcome: frontier.Outcome{Request: *request, Basis: task.Basis}},
		identity: request.Identity(u), before: task.Yield,
	}
}

// follow completes the route's observation, or returns why there is none.
func (r *route) follow(ctx context.Context) error {
	_, response, err := redirect.Follow(r.hop, redirect.BrowserLimit,
		func(redirect.Hop) (*download.Response, error) { return r.send(ctx) },
		func(_, to redirect.Hop, by *download.Response) error { return r.redirected(ctx, to, by) })
	if err == nil {
		err = r.arrive(ctx, response)
	}
	if r.result.Exchange == nil {
		response.Release()
	}
	switch {
	case errors.Is(err, redirect.ErrLocation):
		r.end(frontier.Refused, "bad redirect", err.Error())
	case !errors.Is(err, errEnded):
		return err
	}
	return nil
}

// send requests the route's present hop.
func (r *route) send(ctx context.Context) (*download.Response, error) {
	g, u := r.getter, r.hop.URL
	rules, err := g.Gate.Robots(ctx, u)
	if err != nil {
		return nil, stop(r.failed(ctx, err, true))
	}
	if ok, rule := rules.Allows(u.Target()); !ok {
		r.end(frontier.Skip, "robots.txt", fmt.Sprintf("robots.txt forbids %s: %s", u.Target(), rule))
		return nil, errEnded
	}
	until := g.Gate.Deadline()
	if len(r.trail) == 0 && g.Reached() > 0 {
		until = g.WindowEnd
	}
	var at stamp.Time
	response, err := g.send(ctx, until, r.hop, r.login, func(request *download.Request) {
		r.prepare(request)
		r.sent, at = *request, stamp.Now()
	})
	if errors.Is(err, gate.ErrLate) && len(r.trail) > 0 {
		return nil, r.leave()
	}
	if err != nil {
		return nil, stop(r.failed(ctx, err, false))
	}
	if !gate.IsBusy(response.Status) && r.login.SetupLost(response.Header) {
		response.Release()
		return nil, errLoggedOut
	}
	r.trail, r.at, r.current.Status = append(r.trail, u), at, response.Status
	if redirect.Is(response) {
		g.Gate.Answered(u)
	}
	return response, nil
}

// stop returns err, or errEnded if there is none.
func stop(err error) error {
	if err == nil {
		return errEnded
	}
	return err
}

// prepare adds the page's validators to a request, and says which bodies are worth reading.
func (r *route) prepare(request *download.Request) {
	if r.conditional() {
		if r.before.ETag != "" {
			request.Header.Set("If-None-Match", r.before.ETag)
		}
		if r.before.Modified != "" {
			request.Header.Set("If-Modified-Since", r.before.Modified)
		}
	}
	if r.current.Request.Kind == frontier.KindSitemap {
		request.MaxBytes = max(request.MaxBytes, sitemap.MaxBytes)
		return
	}
	isFeed := r.getter.Reader.ReadsFeed(r.hop.URL, &r.task.Request)
	request.Gunzip = isFeed
	request.Skip = func(status int, header http.Header) bool {
		contentType := header.Get("Content-Type")
		return status/100 == 2 && !r.getter.Reader.Wants(r.hop.URL, contentType) && (!isFeed || !extract.MayBeFeed(contentType))
	}
}

// atHome reports whether the hop is the current URL itself, in any spelling.
func (r *route) atHome() bool {
	target := r.target()
	return len(r.trail) == 0 || target.Identity(r.hop.URL) == r.identity
}

func (r *route) conditional() bool { return r.before.Rules != "" && r.hop.Method == "" && r.atHome() }

// target is the hop as a request of its own, with what the task carries.
func (r *route) target() frontier.Request {
	target := r.task.Request
	target.URL, target.Method, target.Body, target.ContentType = r.hop.URL.String(), r.hop.Method, r.hop.Body, r.hop.ContentType
	target.Parent, target.Hops = r.current.Request.URL, target.Hops+len(r.trail)
	return target
}

// redirected moves the route on to a redirect's target. An error ends it there.
func (r *route) redirected(ctx context.Context, to redirect.Hop, by *download.Response) error {
	g, pool := r.getter, r.getter.pool()
	r.hop = to
	// Sites also send a lapsed session to their logout page, and a live one must not go there.
	if g.Reader.IsLogin(to.URL) && !g.Reader.IsLogin(r.trail[0]) || pool.Members() && extract.IsLogout(to.URL) {
		return errLoggedOut
	}
	target, sameHost := r.target(), to.URL.Host() == g.Gate.Host()
	// Once back to a URL is a cookie check; twice is a loop.
	first := slices.Index(r.trail, to.URL)
	crossesBack := !sameHost && r.task.Request.Hops > 0 && target.URL == r.task.Request.Parent
	switch {
	case first >= 0 && slices.Contains(r.trail[first+1:], to.URL) || crossesBack:
		r.end(frontier.Refused, "redirect loop", "it redirects to "+target.URL+" again")
		return errEnded
	case target.Hops > redirect.BrowserLimit:
		r.end(frontier.Refused, "redirect limit", fmt.Sprintf("more than %d redirects", redirect.BrowserLimit))
		return errEnded
	case sameHost && r.atHome():
		return nil
	}
	if refusal := g.Shard.Refusal(&target, to.URL); refusal.Reason != "" {
		r.end(frontier.Skip, refusal.Reason, "it redirects to "+target.URL+", and "+refusal.Detail)
		return errEnded
	}
	if !sameHost {
		// Another lane keeps that host's pace.
		return r.leave()
	}
	// What such a target shows may depend on how it was reached, so it is read here and now.
	personal := by.Header.Get("Set-Cookie") != "" || pool.LoggedOut != nil || !target.Pass.IsZero() || g.Explain
	permanent := by.Status == http.StatusMovedPermanently || by.Status == http.StatusPermanentRedirect
	r.temporary = r.temporary || !permanent || personal
	if personal {
		return nil
	}
	return r.handOver(ctx, target)
}

// handOver makes a redirect's target the current URL where that is right, and stops at
// a target that the crawl has already, so that a page with two addresses is downloaded once.
func (r *route) handOver(ctx context.Context, target frontier.Request) error {
	g, identity := r.getter, target.Identity(r.hop.URL)
	page, err := g.Shard.Lookup(ctx, target)
	if err != nil {
		return err
	}
	progress, _ := g.progress.Load(identity)
	if progress == served || page.State == frontier.Done && page.Reason == "" {
		return r.leave()
	}
	// A temporary address becomes a URL of the crawl only if a link has made it one.
	if r.temporary && page.State != frontier.Pending {
		return nil
	}
	g.progress.LoadOrStore(identity, begun)
	if slices.ContainsFunc(r.trail, func(u weburl.URL) bool { return u.Key() == r.hop.URL.Key() }) {
		return nil
	}
	r.endAsRedirect()
	if page.State == "" {
		// Outcomes are not stored together. Admitted as a link first, the target
		// is still queued if only its source's outcome gets written.
		r.current.Links = []frontier.Request{target}
	}
	r.finish()
	r.current = message.Observation{Outcome: frontier.Outcome{Request: target, Basis: frontier.Basis{Observed: page.Observed, Reopened: page.Reopened}}}
	r.identity, r.before = identity, frontier.Yield{Records: page.Records, Tally: page.Tally}
	return nil
}

// leave ends the route at a redirect, whose target the crawl takes up as a URL of its own.
func (r *route) leave() error {
	if r.hop.URL.Host() == r.getter.Gate.Host() && r.atHome() {
		r.current.Result, r.current.Location = frontier.Moved, r.hop.URL.String()
	} else {
		r.current.Links = []frontier.Request{r.target()}
		r.endAsRedirect()
	}
	return errEnded
}

func (r *route) endAsRedirect() {
	r.end(frontier.Fetched, frontier.ReasonRedirect, "it redirects to "+r.hop.URL.String())
	// Redirects are counted among the done pages, which leave sitemaps out.
	if r.current.Request.Kind == frontier.KindPage {
		r.current.Mark(frontier.Done, frontier.ReasonRedirect)
	}
}

// end gives the current URL a result that yields nothing.
func (r *route) end(result frontier.Result, reason frontier.Reason, detail string) {
	r.current.End(result, reason, r.getter.Visitor.Session.MaskString(detail))
}

// finish dates the current observation, and adds it to the result.
func (r *route) finish() *Result {
	if r.at == 0 {
		r.at = stamp.Now()
	}
	r.current.Date(r.at)
	r.result.Observations = append(r.result.Observations, r.current)
	return &r.result
}
