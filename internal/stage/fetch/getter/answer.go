package getter

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/state/frontier"
	"trawl/internal/web/archive"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

// arrive handles the answer that is no redirect.
func (r *route) arrive(ctx context.Context, response *download.Response) error {
	g, u, status := r.getter, r.hop.URL, response.Status
	// A busy answer is heeded first, whoever gave it.
	if evidence := judge.Block(response.Header, response.Body); evidence != "" && !gate.IsBusy(status) {
		r.end(frontier.Refused, frontier.ReasonBlocked, evidence)
		return nil
	}
	if err := r.checkDenial(ctx, response); err != nil {
		return err
	}
	if u.String() != r.current.Request.URL {
		r.current.Location = u.String()
	}
	switch {
	case gate.IsBusy(status):
		reason := frontier.HTTPReason(status)
		if g.Gate.Heed(ctx, response, string(reason), g.Gate.OwnFault(r.task)) {
			r.end(frontier.Retry, reason, "")
		} else {
			r.retry(ctx, reason, "")
		}
		return nil
	case status == http.StatusPartialContent, status == http.StatusNotModified && !r.conditional():
		r.retry(ctx, frontier.HTTPReason(status), "the answer is not the whole page, which is what was asked for")
		return nil
	}
	g.Gate.Answered(u)
	if err := r.read(ctx, response); err != nil || !r.current.Succeeded() {
		return err
	}
	g.progress.Store(r.identity, served)
	if r.hop.Method == "" && r.current.Request.Kind == frontier.KindPage {
		g.Gate.Served(u)
	}
	return nil
}

// read hands the answer to the reader, rendered if need be and with its secrets masked.
func (r *route) read(ctx context.Context, response *download.Response) error {
	g, session := r.getter, r.getter.Visitor.Session
	answer := reader.Answer{
		Request: r.target(), URL: r.hop.URL, At: r.at, Status: response.Status, Header: response.Header, Body: response.Body,
		Before: r.before, Borrowed: !r.atHome(), Explain: g.Explain, WaitUntil: g.Gate.Deadline(),
	}
	isPage := response.Status/100 == 2 && r.current.Request.Kind == frontier.KindPage
	if isPage && g.renders(&answer) {
		if err := r.render(ctx, &answer, response); err != nil {
			return err
		}
	}
	if isPage {
		if err := r.checkLoggedOut(ctx, &answer); err != nil {
			return err
		}
	}
	masked := session.Mask(answer.Body)
	answer.Masked, answer.Mask = !bytes.Equal(masked, answer.Body), session.Mask
	answer.Body, answer.Header = masked, session.MaskHeader(answer.Header)
	found, look, err := g.Reader.Read(ctx, &r.current, &answer)
	if err != nil {
		return unread(err)
	}
	r.result.Look, r.result.Overflow = look, answer.Overflow
	if g.Explain {
		r.result.Found = found
	}
	if !r.current.Succeeded() {
		r.current.Detail = session.MaskString(r.current.Detail)
	} else if isPage && g.Crawl.Archive {
		r.result.response = response
		r.result.Exchange = &archive.Exchange{
			URL: r.hop.URL, Method: r.sent.Method, RequestBody: r.sent.Body, RequestHeader: r.sent.Header,
			At: r.at.Std(), Status: response.Status, Header: answer.Header, Body: answer.Body, Unread: response.Skipped,
			SecretHeaders: slices.Collect(maps.Keys(session.SecretHeader)),
			Secrets:       slices.Concat(session.Secrets, session.CookieValues(), session.Tokens()),
		}
	}
	return nil
}

// unread leaves a slow page that got no turn to the next lease.
func unread(err error) error {
	if errors.Is(err, reader.ErrNoTurn) {
		return gate.ErrLate
	}
	return err
}

// listSitemaps observes a robots.txt for the sitemaps that it names.
func (r *route) listSitemaps(ctx context.Context) error {
	rules, err := r.getter.Gate.Robots(ctx, r.hop.URL)
	if err != nil {
		return r.failed(ctx, err, true)
	}
	reader.ReadRobots(&r.current, r.hop.URL, rules.Sitemaps)
	return nil
}

// failed completes the observation of a request that got no answer. If the URL is
// not to blame, it returns an error instead.
func (r *route) failed(ctx context.Context, err error, forRobots bool) error {
	failure, ok := errors.AsType[*download.Error](err)
	if !ok {
		return err
	}
	reason, session := frontier.Reason(failure.Reason), r.getter.Visitor.Session
	switch {
	case failure.Kind == download.Forbidden:
		r.end(frontier.Skip, frontier.ReasonPrivate, failure.Detail)
	case failure.Kind == download.Unreachable || failure.Kind == download.ProxyDown || forRobots:
		if !r.getter.Gate.Unreachable(r.hop.URL, err, session.MaskString(failure.Error())) {
			r.end(frontier.Retry, reason, failure.Detail)
			return nil
		}
		if failure.Kind == download.ProxyDown {
			return errors.Join(gate.ErrHalted, session.ProxyFailed(ctx))
		}
		return ErrNotNow
	case failure.Kind == download.Permanent:
		r.end(frontier.Refused, reason, failure.Detail)
	default:
		r.retry(ctx, reason, failure.Detail)
	}
	return nil
}

// retry observes a failure that may pass. Several in a row end the batch.
func (r *route) retry(ctx context.Context, reason frontier.Reason, detail string) {
	g := r.getter
	r.end(frontier.Retry, reason, detail)
	if g.Gate.OwnFault(r.task) {
		return
	}
	r.result.HostSuspected, r.result.Costly = true, r.task.Attempts > 0 || g.Crawl.Retries.Attempts == 1
	if r.at == 0 {
		// The failure must be older than the witness's success, for OwnFault to hold next time.
		r.at = stamp.Now()
	}
	g.Gate.Failed(ctx, r.task, r.hop.URL, reason, func(witness weburl.URL) (*download.Response, error) {
		return g.send(ctx, g.Gate.Deadline(), redirect.Hop{URL: witness}, r.login, func(request *download.Request) {
			request.Skip = func(int, http.Header) bool { return true }
		})
	})
}
