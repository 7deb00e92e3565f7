package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"trawl/internal/extract"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/download"
	"trawl/internal/web/sitemap"
	"trawl/internal/web/weburl"
)

// chain is one task's way through its redirects. Each hop is paced, and checked
// against scope and robots.txt, like a URL of its own.
type chain struct {
	*visit
	task  *frontier.Task
	login *sessions.Login
	hop   hop
	// current is the observation of the URL that the content will belong to. A
	// permanent redirect passes that on to its target.
	current  message.Observation
	identity string
	kept     frontier.Yield
	passed   []message.Observation
	// trail holds the URLs that have been requested, and at is when the last was.
	trail     []weburl.URL
	at        stamp.Time
	temporary bool
	// incomplete is set when the host failed a request of a rendered page.
	incomplete atomic.Bool
}

func (v *visit) newChain(task *frontier.Task, u weburl.URL) *chain {
	r := &task.Request
	return &chain{
		visit: v, task: task, login: v.session.Login(), hop: hop{u, r.Method, r.Body, r.ContentType},
		current: observation(*r, task.Basis), identity: r.Identity(u), kept: task.Yield,
	}
}

// follow requests hop after hop until one gives an answer.
func (c *chain) follow() (made, error) {
	for {
		o := c.origin(c.hop.url)
		if o.err != nil {
			return c.failed(o.err, true)
		}
		if ok, rule := o.rules.Allows(c.hop.url.Target()); !ok {
			return c.end(frontier.Skip, "robots.txt", fmt.Sprintf("robots.txt forbids %s: %s", c.hop.url.Target(), rule)), nil
		}
		until := c.deadline
		if len(c.trail) == 0 && c.reached.Load() > 0 {
			until = c.windowEnd
		}
		request, response, at, err := c.send(c.ctx, until, c.login.Jar, c.request)
		if errors.Is(err, errLate) && len(c.trail) > 0 {
			return c.leave(), nil
		}
		if err != nil {
			return c.failed(err, false)
		}
		c.trail, c.at, c.current.Status = append(c.trail, c.hop.url), at, response.Status
		if !isRedirect(response) {
			return c.arrive(request, response)
		}
		response.Release()
		if m, ended, err := c.redirected(response); ended || err != nil {
			return m, err
		}
	}
}

func (c *chain) request() download.Request {
	request := c.build(c.hop, c.login.Jar)
	if c.conditional() {
		if c.kept.ETag != "" {
			request.Header.Set("If-None-Match", c.kept.ETag)
		}
		if c.kept.Modified != "" {
			request.Header.Set("If-Modified-Since", c.kept.Modified)
		}
	}
	if c.current.Request.Kind == frontier.KindSitemap {
		request.MaxBytes = max(request.MaxBytes, sitemap.MaxBytes)
	} else {
		request.Skip = func(status int, header http.Header) bool {
			return status/100 == 2 && !c.extractor.Wants(header.Get("Content-Type"))
		}
	}
	return request
}

// atHome reports whether the hop is the current URL itself, in any spelling.
func (c *chain) atHome() bool {
	r := c.target()
	return len(c.trail) == 0 || r.Identity(c.hop.url) == c.identity
}

func (c *chain) conditional() bool { return c.kept.Rules != "" && c.hop.method == "" && c.atHome() }

// target is the hop as a request of its own, with what the task carries.
func (c *chain) target() frontier.Request {
	r := c.task.Request
	r.URL, r.Method, r.Body, r.ContentType = c.hop.url.String(), c.hop.method, c.hop.body, c.hop.contentType
	r.Parent, r.Hops = c.current.Request.URL, r.Hops+len(c.trail)
	return r
}

// redirected moves the chain on by one redirect, or ends it.
func (c *chain) redirected(response *download.Response) (m made, ended bool, err error) {
	c.health.success(c.hop.url.Scheme())
	if c.hop, err = c.redirect(c.hop, response); err != nil {
		return c.end(frontier.Refused, "bad redirect", fmt.Sprintf("it redirects to %q: %v", response.Header.Get("Location"), err)), true, nil
	}
	// Sites also send a lapsed session to their logout page, and a live one must not go there.
	if c.pool.isLogin(c.hop.url) && !c.pool.isLogin(c.trail[0]) || c.pool.Members() && extract.IsLogout(c.hop.url) {
		return m, true, errLoggedOut
	}
	target, to := c.target(), "it redirects to "+c.hop.url.String()
	// Once back to a URL is a cookie check; twice is a loop.
	first := slices.Index(c.trail, c.hop.url)
	crossesBack := c.hop.url.Host() != c.lease.Host && c.task.Request.Hops > 0 && target.URL == c.task.Request.Parent
	if first >= 0 && slices.Contains(c.trail[first+1:], c.hop.url) || crossesBack {
		return c.end(frontier.Refused, "redirect loop", to+" again"), true, nil
	}
	if target.Hops > maxRedirects {
		return c.end(frontier.Refused, "redirect limit", fmt.Sprintf("more than %d redirects", maxRedirects)), true, nil
	}
	sameHost := c.hop.url.Host() == c.lease.Host
	if sameHost && c.atHome() {
		return m, false, nil
	}
	if refusal := c.shard.Refusal(&target, c.hop.url); refusal.Reason != "" {
		return c.end(frontier.Skip, refusal.Reason, to+", and "+refusal.Detail), true, nil
	}
	if !sameHost {
		// That host's pace is another lane's to keep.
		return c.leave(), true, nil
	}
	permanent := response.Status == http.StatusMovedPermanently || response.Status == http.StatusPermanentRedirect
	setsCookie := response.Header.Get("Set-Cookie") != ""
	// What the target shows may then depend on how it was reached.
	personal := setsCookie || c.pool.LoggedOut != nil || !target.Pass.IsZero() || c.explain != nil
	if c.temporary = c.temporary || !permanent || personal; personal {
		return m, false, nil
	}
	return c.meet(target)
}

// meet checks a redirect's target against what the crawl has, so that a page with
// two addresses is downloaded once.
func (c *chain) meet(target frontier.Request) (m made, ended bool, err error) {
	identity := target.Identity(c.hop.url)
	page, err := c.shard.Lookup(c.ctx, target)
	if err != nil {
		return m, true, err
	}
	progress, _ := c.progress.Load(identity)
	if progress == served || page.State == frontier.Done && page.Reason == "" {
		return c.leave(), true, nil
	}
	// A temporary address becomes a URL of the crawl only if a link has made it one.
	if c.temporary && page.State != frontier.Pending {
		return m, false, nil
	}
	c.progress.LoadOrStore(identity, begun)
	if slices.ContainsFunc(c.trail, func(u weburl.URL) bool { return u.Key() == c.hop.url.Key() }) {
		return m, false, nil
	}
	c.current.Result, c.current.Reason, c.current.Detail = frontier.Fetched, frontier.ReasonRedirect, clip("it redirects to "+target.URL)
	c.countRedirect()
	if page.State == "" {
		// Outcomes are not stored together. Admitted as a link first, the target
		// is still queued if only its source's outcome gets written.
		c.current.Links = []frontier.Request{target}
	}
	stampAt(&c.current, c.at)
	c.passed = append(c.passed, c.current)
	c.current = observation(target, frontier.Basis{Observed: page.Observed, Reopened: page.Reopened})
	c.identity, c.kept = identity, frontier.Yield{Records: page.Records, Tally: page.Tally}
	return m, false, nil
}

// leave ends the chain at a redirect, whose target the crawl takes up as a URL of its own.
func (c *chain) leave() made {
	if c.hop.url.Host() == c.lease.Host && c.atHome() {
		c.current.Location = c.hop.url.String()
		return c.end(frontier.Moved, "", "")
	}
	c.current.Links = []frontier.Request{c.target()}
	c.countRedirect()
	return c.end(frontier.Fetched, frontier.ReasonRedirect, "it redirects to "+c.hop.url.String())
}

// countRedirect leaves sitemaps out, as the count of done pages does.
func (c *chain) countRedirect() {
	if c.current.Request.Kind == frontier.KindPage {
		c.current.Mark(frontier.Done, frontier.ReasonRedirect)
	}
}

// arrive handles the answer that is no redirect.
func (c *chain) arrive(request *download.Request, response *download.Response) (made, error) {
	if c.deniesLogin(response) {
		return made{}, errLoggedOut
	}
	if location := c.hop.url.String(); location != c.current.Request.URL {
		c.current.Location = location
	}
	m, err := c.answered(request, response)
	if err == nil && m.observations[len(m.observations)-1].Succeeded() {
		c.progress.Store(c.identity, served)
		if c.hop.method == "" && c.current.Request.Kind == frontier.KindPage {
			c.lastServed.Store(new(c.hop.url))
		}
	}
	if m.exchange == nil {
		response.Release()
	}
	return m, err
}
