package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/extract"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// Trial is one page as the crawl would observe it.
type Trial struct {
	message.Observation
	// Page has the origins of the values, and the rules' problems.
	Page extract.Result
}

// Try observes one request without a lease, following redirects to other hosts
// too. A saved page, if not nil, stands in for the site's answer.
func (s *Stage) Try(ctx context.Context, shard *frontier.Shard, request frontier.Request, saved *download.Response) (*Trial, error) {
	for {
		trial, err := s.tryOnce(ctx, shard, request, saved)
		if err != nil || trial.Reason != frontier.ReasonRedirect {
			return trial, err
		}
		request = trial.Links[0]
	}
}

func (s *Stage) tryOnce(ctx context.Context, shard *frontier.Shard, request frontier.Request, saved *download.Response) (*Trial, error) {
	u, err := weburl.Parse(request.URL)
	if err != nil {
		return nil, err
	}
	lease := &frontier.Lease{Deadline: stamp.Now().Add(time.Hour), Tasks: []frontier.Task{{Request: request}}}
	lease.Host = u.Host()
	v := s.newVisit(ctx, shard, lease)
	defer v.cancel()
	trial := &Trial{}
	v.explain = func(read *reading) { trial.Page = read.Result }

	var m made
	if saved != nil {
		v.session, v.pool.LoggedOut, v.offline = &sessions.Session{}, nil, true
		c := v.newChain(&lease.Tasks[0], u)
		c.at, c.current.Status = stamp.Now(), http.StatusOK
		m, err = c.readPage(&download.Request{}, saved)
	} else if err = v.open(); err == nil {
		m, err = v.loggedIn(&lease.Tasks[0], u)
	}
	if trouble := v.health.final().Trouble; err != nil && trouble != "" {
		return nil, errors.New(trouble)
	}
	if errors.Is(err, sessions.ErrAccount) {
		return nil, fmt.Errorf("account %s can't log in at %s; check its secret, and the pool's form and logged_out", v.session.Account, v.pool.loginURL)
	}
	if err != nil {
		return nil, err
	}
	trial.Observation = m.observations[len(m.observations)-1]
	return trial, nil
}
