// Package getter gets one page: it follows the page's redirects, logs in when the
// site asks for that, and has a browser render the page if the crawl file says so.
// Every request passes the host's gate, and the last answer goes to the reader.
package getter

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/archive"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

// ErrNotNow leaves one URL queued for another lease, while its batch goes on.
var ErrNotNow = errors.New("the URL waits for another lease")

// Getter gets the pages of one batch. It is safe for concurrent use.
type Getter struct {
	Crawl   *crawl.Crawl
	Shard   *frontier.Shard
	Gate    *gate.Gate
	Visitor *Visitor
	Reader  *reader.Reader
	Browser Renderer
	// Once a page has been got, no other is begun after WindowEnd.
	WindowEnd time.Time
	// Explain is for `trawl try`. It fills in Result.Found, and gets the page even if it is out of scope.
	Explain bool

	// progress holds, by a URL's identity, how far the batch has got with it: begun or served.
	progress sync.Map
	reached  atomic.Int64
}

const (
	begun = iota + 1
	served
)

// Result is what one task produced.
type Result struct {
	// Observations has one for each permanent redirect on the way, and last the page's.
	Observations []message.Observation
	// Exchange is the page's response, if the crawl archives it. Its body lasts until Release.
	Exchange *archive.Exchange
	// Overflow holds the sightings that do not fit in the observation, if the page is a long feed.
	Overflow *reader.Overflow
	Found    extract.Result
	Look     judge.Look
	// RedirectsTo is where the task's URL led, and zero if that is the URL itself in any spelling.
	RedirectsTo weburl.URL
	// HostSuspected is set for a failure that is void if the host turns out to be down.
	HostSuspected bool
	// Costly is set when that failure is not the URL's first, or would be its last.
	Costly bool

	response *download.Response
}

// Last is the observation of the page that the task ended at.
func (r *Result) Last() *message.Observation { return &r.Observations[len(r.Observations)-1] }

// Size estimates the bytes that the result holds.
func (r *Result) Size() int {
	if r.Exchange == nil {
		return r.Last().Size() + r.Overflow.Size()
	}
	return r.Last().Size() + r.Overflow.Size() + len(r.Exchange.Body)
}

// Release frees the body of the Exchange.
func (r *Result) Release() { r.response.Release() }

// Get fetches one task. An error means that there is nothing to report, and the URL stays queued.
func (g *Getter) Get(ctx context.Context, task *frontier.Task) (*Result, error) {
	u, err := weburl.Parse(task.Request.URL)
	if err != nil {
		return nil, err
	}
	if _, taken := g.progress.LoadOrStore(task.Request.Identity(u), begun); taken {
		// A redirect has led there already.
		return nil, ErrNotNow
	}
	var r *route
	switch refusal := g.Shard.Refusal(&task.Request, u); {
	case refusal.Reason != "" && !g.Explain:
		r = g.newRoute(task, u)
		r.end(frontier.Skip, refusal.Reason, refusal.Detail)
	case task.Request.Kind == frontier.KindRobots:
		r = g.newRoute(task, u)
		err = r.listSitemaps(ctx)
	default:
		r, err = g.getLoggedIn(ctx, task, u)
	}
	if err != nil {
		return nil, err
	}
	if to, target := r.hop.URL, r.target(); to != u && (to.Host() != u.Host() || target.Identity(to) != task.Request.Identity(u)) {
		r.result.RedirectsTo = to
	}
	g.reached.Add(1)
	return r.finish(), nil
}

// Probe fetches a page for its answer alone, which is not to be stored. It may use the lease up to its deadline.
func (g *Getter) Probe(ctx context.Context, task *frontier.Task) (*Result, error) {
	apart := &Getter{Crawl: g.Crawl, Shard: g.Shard, Gate: g.Gate, Visitor: g.Visitor, Reader: g.Reader, Browser: g.Browser}
	got, err := apart.Get(ctx, task)
	if err == nil {
		got.Release()
	}
	return got, err
}

// Reached is how many tasks have had a result.
func (g *Getter) Reached() int { return int(g.reached.Load()) }

func (g *Getter) pool() crawl.Pool { return g.Crawl.Pools[g.Shard.Spec.Pool] }

// send waits for the lane's turn, which must come by until, and sends a hop. Just
// before it goes, adjust may change the request.
func (g *Getter) send(ctx context.Context, until time.Time, hop redirect.Hop, login *sessions.Login, adjust func(*download.Request)) (*download.Response, error) {
	session := g.Visitor.Session
	if err := session.Spend(ctx); err != nil {
		return nil, err
	}
	if err := g.Gate.Acquire(ctx, until); err != nil {
		session.Refund()
		return nil, err
	}
	defer g.Gate.Release()
	// The request is made only now, so that it has the cookies that arrived during the wait.
	request := g.Visitor.request(hop, login)
	adjust(&request)
	began := time.Now()
	response, err := g.Visitor.do(ctx, request, login.Jar)
	g.Gate.Took(time.Since(began))
	if err == nil {
		session.Saw(request.Header, response.Header)
		g.Visitor.maskLocation(response)
	}
	return response, err
}
