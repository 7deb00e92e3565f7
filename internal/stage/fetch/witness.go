package fetch

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// judgeStreak decides whose fault several failures in a row are. The first streak
// only pauses the host. After that a witness, a page that the host has served
// before, tells a run of broken pages from an outage.
func (c *chain) judgeStreak(reason string) {
	p := pause{reason: fmt.Sprintf("%s, %d times in a row", reason, maxStreak), streak: true}
	if witness := c.witness(); c.lease.Health.Troubles > 0 && !witness.IsZero() {
		_, response, _, err := c.send(c.ctx, c.deadline, c.login.Jar, func() download.Request {
			request := c.build(hop{url: witness}, c.login.Jar)
			request.Skip = func(int, http.Header) bool { return true }
			return request
		})
		if err == nil && !isBusy(response.Status) {
			c.health.cleared(witness.Scheme())
			return
		}
		_, failed := errors.AsType[*download.Error](err)
		p.ailing = err == nil || failed
	}
	c.health.trouble(p)
	_, err := c.downloadRobots(c.hop.url)
	if failure, ok := errors.AsType[*download.Error](err); ok {
		c.health.trouble(pause{reason: clip(failure.Error()), down: true})
	} else if errors.Is(err, errLate) {
		// The next lease then begins with the probe that this one has no time for.
		p.down = true
		c.health.trouble(p)
	}
	c.halt(errHalted)
}

// witness is the last page that this worker got from the lane, or else the one
// that linked to the task. It is zero if there is neither.
func (c *chain) witness() weburl.URL {
	if u := c.lastServed.Load(); u != nil {
		return *u
	}
	parent, err := weburl.Parse(c.task.Request.Parent)
	if err != nil || parent.Host() != c.lease.Host {
		return weburl.URL{}
	}
	page, err := c.shard.Lookup(c.ctx, frontier.Request{URL: parent.String()})
	if err != nil || page.State != frontier.Done {
		return weburl.URL{}
	}
	return parent
}

// recollection is what a worker keeps of its last visit to a lane.
type recollection struct {
	witness *weburl.URL
	streak  int
}

func (v *visit) recall() {
	v.mu.Lock()
	defer v.mu.Unlock()
	last := v.recollections[siteKey{v.shard, v.lease.Host}]
	v.lastServed.Store(last.witness)
	v.health.streak = last.streak
}

// remember follows the batch's last request.
func (v *visit) remember() {
	kept := recollection{witness: v.lastServed.Load()}
	// With a slow pace or with timeouts, a streak does not fit in one batch.
	slow := maxStreak*v.shard.Delay(v.lease.Host, v.health.snapshot()) > frontier.Window || time.Since(v.began) > frontier.Window/2
	if slow && v.health.streak < maxStreak {
		kept.streak = v.health.streak
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.recollections) == maxRemembered {
		clear(v.recollections)
	}
	v.recollections[siteKey{v.shard, v.lease.Host}] = kept
}
