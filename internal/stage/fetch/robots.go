package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/robots"
	"trawl/internal/web/weburl"
)

const (
	// robotsAge and robotsRedirects are RFC 9309's.
	robotsAge       = 24 * time.Hour
	robotsRedirects = 5
)

// origin is what this batch has learnt of one origin's robots.txt.
type origin struct {
	rules robots.Rules
	// err is a *download.Error when the file could not be had, and nothing may be fetched.
	err error
}

// origin returns the rules for a URL: from this batch, this worker, the table, or the site.
func (v *visit) origin(u weburl.URL) origin {
	name := u.Origin()
	if o, ok := v.origins.Load(name); ok {
		return o.(origin)
	}
	v.robotsTurn <- struct{}{}
	defer func() { <-v.robotsTurn }()
	if o, ok := v.origins.Load(name); ok {
		return o.(origin)
	}
	var o origin
	o.rules, o.err = v.robotsFor(u)
	if o.err == nil && u.Host() == v.lease.Host {
		v.health.readRobots(o.rules.Delay)
	}
	v.origins.Store(name, o)
	return o
}

func (v *visit) robotsFor(u weburl.URL) (rules robots.Rules, err error) {
	key := siteKey{v.shard, u.Origin()}
	usable := func(r frontier.Robots) bool {
		// A host that was down is probed with its robots.txt, which costs no URL an attempt.
		return r.Agent == v.Crawl.UserAgent && stamp.Now() < r.Fetched.Add(robotsAge) && !v.lease.Health.Down
	}
	v.mu.Lock()
	known := v.robots[key]
	v.mu.Unlock()
	if usable(known) {
		return known.Rules, nil
	}
	if known, err = v.shard.Robots(v.ctx, u); err != nil {
		return rules, err
	}
	if !usable(known) {
		known = frontier.Robots{Fetched: stamp.Now(), Agent: v.Crawl.UserAgent}
		if known.Rules, err = v.downloadRobots(u); err != nil {
			return rules, err
		}
		if err := v.shard.SaveRobots(v.ctx, u, known); err != nil && !errors.Is(err, budget.ErrSpent) {
			return rules, err
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.robots) == maxRemembered {
		clear(v.robots)
	}
	v.robots[key] = known
	return known.Rules, nil
}

// downloadRobots follows RFC 9309: no file allows all, and a failing server allows nothing.
func (v *visit) downloadRobots(page weburl.URL) (none robots.Rules, err error) {
	h := hop{}
	if h.url, err = page.Resolve("/robots.txt", nil); err != nil {
		return none, err
	}
	jar := cookies.New(nil)
	for hops := range robotsRedirects + 1 {
		ours := h.url.Host() == v.lease.Host
		response, err := v.requestRobots(h, jar, ours || page.Host() == v.lease.Host, hops > 0)
		var failed *download.Error
		if errors.As(err, &failed) && failed.Kind == download.Forbidden && h.url.Host() != page.Host() {
			return none, nil
		}
		if err != nil {
			return none, err
		}
		jar.Receive(h.url, response.Header, time.Now())
		switch status := response.Status; {
		case isRedirect(response):
			if h, err = v.redirect(h, response); err == nil {
				continue
			}
		case status/100 == 2:
			return robots.Parse(response.Body, v.Crawl.UserAgent), nil
		case status >= 500 || status == http.StatusTooManyRequests:
			reason := fmt.Sprintf("robots.txt: HTTP %d", status)
			if ours {
				v.heed(response, reason, true)
			}
			return none, &download.Error{Kind: download.Transient, Reason: reason, Detail: "nothing is fetched until it can be read"}
		}
		break
	}
	return none, nil
}

// requestRobots sends one hop, at the lane's pace if it is on the lane's behalf.
func (v *visit) requestRobots(h hop, jar *cookies.Jar, paced, redirected bool) (*download.Response, error) {
	if paced {
		slow := v.shard.Delay(v.lease.Host, v.health.snapshot()) > frontier.Window/robotsRedirects
		switch err := v.sit(v.ctx, v.deadline); {
		case err == nil:
			defer v.rise()
		case errors.Is(err, errLate) && redirected && slow && time.Now().Before(v.deadline):
			// No lease would ever get to the end of the redirects, so this one goes early.
			v.health.requested(stamp.Now() + 1)
		default:
			return nil, err
		}
	}
	request := v.build(h, jar)
	request.MaxBytes, request.Truncate = robots.MaxBytes, true
	return v.client.Do(v.ctx, request)
}
