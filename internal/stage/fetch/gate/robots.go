package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/robots"
	"trawl/internal/web/weburl"
)

const (
	// robotsAge and robotsRedirects are RFC 9309's.
	robotsAge       = 24 * time.Hour
	robotsRedirects = 5
	// keepVanished is how long rules still hold once a robots.txt has none, which outlasts a weekend's outage.
	keepVanished = 3 * 24 * time.Hour
)

// origin is what this batch has learnt of one origin's robots.txt.
type origin struct {
	rules robots.Rules
	err   error
}

// Robots returns the rules for a URL: from this batch, this worker, the table, or the site.
// The error is a *download.Error when the site could not give the file, and nothing may be fetched.
func (g *Gate) Robots(ctx context.Context, u weburl.URL) (*robots.Rules, error) {
	name := u.Origin()
	known, ok := g.origins.Load(name)
	if !ok {
		g.robotsTurn <- struct{}{}
		defer func() { <-g.robotsTurn }()
		known, ok = g.origins.Load(name)
	}
	if !ok {
		rules, err := g.lookUpRobots(ctx, u)
		if err == nil && u.Host() == g.config.Host {
			g.health.readRobots(rules.Delay)
		}
		known = &origin{rules, err}
		g.origins.Store(name, known)
	}
	o := known.(*origin)
	return &o.rules, o.err
}

func (g *Gate) lookUpRobots(ctx context.Context, u weburl.URL) (none robots.Rules, err error) {
	c := &g.config
	key := siteKey{c.Shard, u.Origin()}
	usable := func(r frontier.Robots) bool {
		// A host that was down is probed with its robots.txt, which costs no URL an attempt.
		return r.Agent == c.Crawl.UserAgent && stamp.Now() < r.Fetched.Add(robotsAge) && !c.Health.Down
	}
	c.Memory.mu.Lock()
	known := c.Memory.robots[key]
	c.Memory.mu.Unlock()
	if usable(known) {
		return known.Rules, nil
	}
	known, err = c.Shard.Robots(ctx, u)
	if err != nil {
		return none, err
	}
	if !usable(known) {
		before := known
		known = frontier.Robots{Fetched: stamp.Now(), Agent: c.Crawl.UserAgent}
		known.Rules, err = g.downloadRobots(ctx, u)
		if err != nil {
			return none, err
		}
		keepRules(&known, before)
		if err := c.Shard.SaveRobots(ctx, u, known); err != nil && !errors.Is(err, budget.ErrSpent) {
			return none, err
		}
	}
	remember(c.Memory, c.Memory.robots, key, known)
	return known.Rules, nil
}

// keepRules holds on to a host's rules for a while after they vanish. A site that
// answers every URL with a 404 or a maintenance page has not lifted them.
func keepRules(now *frontier.Robots, before frontier.Robots) {
	isEmpty := func(r robots.Rules) bool { return len(r.Allow)+len(r.Disallow)+len(r.Sitemaps) == 0 && r.Delay == 0 }
	vanished := stamp.Earliest(before.Vanished, now.Fetched)
	if isEmpty(now.Rules) && !isEmpty(before.Rules) && before.Agent == now.Agent && now.Fetched < vanished.Add(keepVanished) {
		now.Rules, now.Vanished = before.Rules, vanished
	}
}

// downloadRobots follows RFC 9309: no file allows all, and a failing server allows nothing.
func (g *Gate) downloadRobots(ctx context.Context, page weburl.URL) (none robots.Rules, err error) {
	first, err := page.Resolve("/robots.txt", nil)
	if err != nil {
		return none, err
	}
	jar, host, sent := cookies.New(nil), g.config.Host, 0
	last, response, err := redirect.Follow(redirect.Hop{URL: first}, robotsRedirects, func(hop redirect.Hop) (*download.Response, error) {
		sent++
		if hop.URL.Host() != host && page.Host() != host {
			// A script asked for another host, whose requests this lane does not pace.
			return g.config.GetRobots(ctx, hop, jar)
		}
		return g.requestRobots(ctx, hop, jar, sent > 1)
	}, nil)
	failure, failed := errors.AsType[*download.Error](err)
	switch {
	case errors.Is(err, redirect.ErrLimit), errors.Is(err, redirect.ErrLocation),
		failed && failure.Kind == download.Forbidden && last.URL.Host() != page.Host():
		return none, nil
	case err != nil:
		return none, err
	case response.Status/100 == 2:
		return robots.Parse(response.Body, g.config.Crawl.UserAgent), nil
	case response.Status >= 500 || response.Status == http.StatusTooManyRequests:
		reason := fmt.Sprintf("robots.txt: HTTP %d", response.Status)
		if last.URL.Host() == host {
			g.Heed(ctx, response, reason, true)
		}
		return none, &download.Error{Kind: download.Transient, Reason: reason, Detail: "nothing is fetched until it can be read"}
	}
	return none, nil
}

// requestRobots sends one hop at the lane's pace.
func (g *Gate) requestRobots(ctx context.Context, hop redirect.Hop, jar *cookies.Jar, redirected bool) (*download.Response, error) {
	delay, _ := g.delay()
	switch err := g.Acquire(ctx, g.Deadline()); {
	case err == nil:
		defer g.Release()
	case errors.Is(err, ErrLate) && redirected && delay > frontier.Window/robotsRedirects && time.Now().Before(g.Deadline()):
		// At this pace no lease would ever get to the end of the redirects, so this one goes early.
		g.health.requested(stamp.Now() + 1)
	default:
		return nil, err
	}
	return g.config.GetRobots(ctx, hop, jar)
}
