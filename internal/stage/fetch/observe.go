package fetch

import (
	"errors"
	"net/http"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/archive"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// made is what one task produced: usually one observation, and one more for each
// permanent redirect on the way.
type made struct {
	observations []message.Observation
	// exchange is the last observation's response, for the archive.
	exchange *archive.Exchange
	// response holds the exchange's body, and is released once that is archived.
	response *download.Response
	// doubtful is set for a failure that is void if the host turns out to be down.
	doubtful bool
	// costly is set when that failure is not the URL's first, or would be its last.
	costly bool
}

// How far a batch has got with a URL.
const (
	begun = iota + 1
	served
)

// observe fetches one task. An error means that there is nothing to report, and the URL stays queued.
func (v *visit) observe(task *frontier.Task) (made, error) {
	u, err := weburl.Parse(task.Request.URL)
	if err != nil {
		return made{}, err
	}
	if _, taken := v.progress.LoadOrStore(task.Request.Identity(u), begun); taken {
		// A redirect has led there already.
		return made{}, errNotNow
	}
	if refusal := v.shard.Refusal(&task.Request, u); refusal.Reason != "" {
		return v.newChain(task, u).end(frontier.Skip, refusal.Reason, refusal.Detail), nil
	}
	if task.Request.Kind == frontier.KindRobots {
		return v.newChain(task, u).listSitemaps()
	}
	return v.loggedIn(task, u)
}

// observation starts one for a task.
func observation(request frontier.Request, basis frontier.Basis) message.Observation {
	return message.Observation{Outcome: frontier.Outcome{Request: request, Basis: basis}}
}

// stampAt dates an observation after all that its lease knew, whatever this worker's clock says.
func stampAt(o *message.Observation, at stamp.Time) {
	o.At = max(at, o.Basis.Observed+1, o.Basis.Floor)
}

// end finishes the chain with a result that yields nothing.
func (c *chain) end(result frontier.Result, reason frontier.Reason, detail string) made {
	o := &c.current
	o.Result, o.Reason, o.Detail = result, reason, clip(c.session.MaskString(detail))
	return c.finish()
}

func (c *chain) finish() made {
	if c.at == 0 {
		c.at = stamp.Now()
	}
	stampAt(&c.current, c.at)
	return made{observations: append(c.passed, c.current)}
}

// clip keeps a detail short enough for its item to cost one write unit.
func clip(detail string) string {
	if len(detail) <= 300 {
		return detail
	}
	return strings.ToValidUTF8(detail[:300], "") + "…"
}

// failed turns a request that got no answer into an observation, or into trouble for the lane.
func (c *chain) failed(err error, forRobots bool) (made, error) {
	var failure *download.Error
	if !errors.As(err, &failure) {
		return made{}, err
	}
	if failure.Kind == download.Forbidden {
		return c.end(frontier.Skip, frontier.ReasonPrivate, failure.Detail), nil
	}
	if failure.Kind == download.Unreachable || failure.Kind == download.ProxyDown || forRobots {
		// Links to a scheme that the host doesn't serve must not hold up those that it does.
		if scheme := c.health.snapshot().Scheme; scheme != "" && scheme != c.hop.url.Scheme() {
			return c.end(frontier.Retry, frontier.Reason(failure.Reason), failure.Detail), nil
		}
		c.origins.Store(c.hop.url.Origin(), origin{err: err})
		c.health.trouble(pause{reason: clip(c.session.MaskString(failure.Error())), down: true})
		if failure.Kind == download.ProxyDown {
			return made{}, errors.Join(errHalted, c.session.ProxyFailed(c.ctx))
		}
		return made{}, errNotNow
	}
	if failure.Kind == download.Permanent {
		return c.end(frontier.Refused, frontier.Reason(failure.Reason), failure.Detail), nil
	}
	return c.retry(frontier.Reason(failure.Reason), failure.Detail), nil
}

// retry reports a failure that may pass. Several in a row end the batch.
func (c *chain) retry(reason frontier.Reason, detail string) made {
	m := c.end(frontier.Retry, reason, detail)
	if c.health.ownFault(c.task) {
		return m
	}
	m.doubtful, m.costly = true, c.task.Attempts > 0 || c.Crawl.Retries.Attempts == 1
	if c.health.failure() {
		c.judgeStreak(string(reason))
	}
	return m
}

// answered turns the chain's last answer into an observation.
func (c *chain) answered(request *download.Request, response *download.Response) (made, error) {
	status := response.Status
	reason := frontier.HTTPReason(status)
	switch {
	case isBusy(status):
		if c.heed(response, string(reason), c.health.ownFault(c.task)) {
			return c.end(frontier.Retry, reason, ""), nil
		}
		return c.retry(reason, ""), nil
	case status == http.StatusPartialContent, status == http.StatusNotModified && !c.conditional():
		return c.retry(reason, "the answer is not the whole page, which is what was asked for"), nil
	}
	c.health.success(c.hop.url.Scheme())
	switch {
	case status == http.StatusNotModified:
		c.current.Result, c.current.Sightings = frontier.Unchanged, restate(c.kept.Records, records.Unchanged, nil)
		return c.finish(), nil
	case status == http.StatusNotFound || status == http.StatusGone:
		c.current.Sightings = restate(c.kept.Records, records.Vanished, func(ref records.Ref) bool { return ref.Own })
		return c.end(frontier.Refused, reason, ""), nil
	case status/100 != 2:
		return c.end(frontier.Refused, reason, ""), nil
	case c.current.Request.Kind == frontier.KindSitemap:
		return c.readSitemap(response), nil
	}
	return c.readPage(request, response)
}

// restate makes sightings of the records that a page gave last time.
func restate(refs []records.Ref, kind records.Kind, pick func(records.Ref) bool) []records.Sighting {
	var sightings []records.Sighting
	for _, ref := range refs {
		if pick == nil || pick(ref) {
			sightings = append(sightings, records.Sighting{Ref: ref, Kind: kind})
		}
	}
	return sightings
}
