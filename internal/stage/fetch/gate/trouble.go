package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// IsBusy reports whether a status may go away by itself.
func IsBusy(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= 500
}

// Answered notes that the host gave an answer which shows it to be working.
func (g *Gate) Answered(u weburl.URL) { g.health.success(u.Scheme()) }

// Served notes a page that came back whole, and so can be asked for again as a witness.
func (g *Gate) Served(page weburl.URL) { g.lastServed.Store(&page) }

// OwnFault reports whether the host has served other pages since this one last failed.
func (g *Gate) OwnFault(task *frontier.Task) bool {
	return task.Attempts > 0 && task.Basis.Observed <= g.health.snapshot().LastSuccess
}

// Unreachable notes that u's origin can't be reached, and reports whether the lane
// pauses for it. Links to a scheme that the host doesn't serve must not hold up those that it does.
func (g *Gate) Unreachable(u weburl.URL, err error, reason string) (paused bool) {
	if scheme := g.health.snapshot().Scheme; scheme != "" && scheme != u.Scheme() {
		return false
	}
	g.origins.Store(u.Origin(), &origin{err: err})
	g.health.trouble(pause{reason: frontier.Clip(reason), down: true})
	return true
}

// Heed slows and pauses the host as an answer asks, for every shard. It reports whether
// that ends the batch. A 503 that is the page's own fault does not slow the host.
func (g *Gate) Heed(ctx context.Context, response *download.Response, reason string, ownFault bool) bool {
	tooMany := response.Status == http.StatusTooManyRequests
	if !tooMany && response.Status != http.StatusServiceUnavailable {
		return false
	}
	if tooMany || !ownFault {
		_, usual := g.delay()
		g.health.slow(usual / time.Duration(g.pacer.among))
	}
	p := pause{reason: reason, asked: true}
	if wait, ok := download.RetryAfter(response.Header, time.Now()); ok && wait > 0 {
		p.reason, p.until = reason+" with Retry-After", stamp.Now().Add(wait)
	} else if !tooMany {
		return false
	}
	hold := frontier.Hold{Until: g.health.trouble(p), Slowed: g.health.snapshot().Slowed, Trouble: p.reason}
	g.halt(ErrHalted)
	if c := &g.config; g.pacer.among > 1 {
		c.Memory.shareHold(c.Host, hold)
		// If this write fails, the other shards soon hear it from the host itself.
		_ = c.Shard.SetHold(ctx, c.Host, hold)
	}
	return true
}

// Failed counts a failure at u that may be the host's fault. Several in a row are a streak,
// and the first streak pauses the host. At a later one ask requests a witness, a page that
// the host has served before, which tells a run of broken pages from an outage.
func (g *Gate) Failed(ctx context.Context, task *frontier.Task, u weburl.URL, reason frontier.Reason, ask func(weburl.URL) (*download.Response, error)) {
	if !g.health.failure() {
		return
	}
	p := pause{reason: fmt.Sprintf("%s, %d times in a row", reason, maxStreak), streak: true}
	if witness := g.witness(ctx, task); g.config.Health.Troubles > 0 && !witness.IsZero() {
		response, err := ask(witness)
		if err == nil && !IsBusy(response.Status) {
			g.health.cleared(witness.Scheme())
			return
		}
		_, failed := errors.AsType[*download.Error](err)
		p.ailing = err == nil || failed
	}
	g.health.trouble(p)
	_, err := g.downloadRobots(ctx, u)
	if failure, ok := errors.AsType[*download.Error](err); ok {
		g.health.trouble(pause{reason: frontier.Clip(failure.Error()), down: true})
	} else if errors.Is(err, ErrLate) {
		// The next lease then begins with the probe that this one has no time for.
		p.down = true
		g.health.trouble(p)
	}
	g.halt(ErrHalted)
}

// Ailing reports whether the host has failed a witness. It follows the batch's last request.
func (g *Gate) Ailing() bool { return g.health.pause.ailing }

// witness is the last page that this worker got from the lane, or else the one
// that linked to the task. It is zero if there is neither.
func (g *Gate) witness(ctx context.Context, task *frontier.Task) weburl.URL {
	if u := g.lastServed.Load(); u != nil {
		return *u
	}
	parent, err := weburl.Parse(task.Request.Parent)
	if err != nil || parent.Host() != g.config.Host {
		return weburl.URL{}
	}
	page, err := g.config.Shard.Lookup(ctx, frontier.Request{URL: parent.String()})
	if err != nil || page.State != frontier.Done {
		return weburl.URL{}
	}
	return parent
}

// lastBatch is what a worker keeps of its last batch from a lane.
type lastBatch struct {
	witness *weburl.URL
	streak  int
}

func (g *Gate) recallBatch() {
	c := &g.config
	c.Memory.mu.Lock()
	defer c.Memory.mu.Unlock()
	last := c.Memory.batches[siteKey{c.Shard, c.Host}]
	g.lastServed.Store(last.witness)
	g.health.streak = last.streak
}

func (g *Gate) rememberBatch() {
	c, last := &g.config, lastBatch{witness: g.lastServed.Load()}
	// With a slow pace or with timeouts, a streak does not fit in one batch.
	delay, _ := g.delay()
	slow := maxStreak*delay > frontier.Window || time.Since(g.opened) > frontier.Window/2
	if slow && g.health.streak < maxStreak {
		last.streak = g.health.streak
	}
	remember(c.Memory, c.Memory.batches, siteKey{c.Shard, c.Host}, last)
}
