package fetch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/extract"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// tryTime is how long a trial waits for a host's pace: as long as a lease would.
const tryTime = frontier.Window + overtime

// Trial is one page as the crawl would observe it.
type Trial struct {
	message.Observation
	// Page has the origins of the values, and the rules' problems.
	Page extract.Result
}

// Try observes one request and stores nothing. A saved page, if not nil, stands in for the site's answer.
func (s *Stage) Try(ctx context.Context, shard *frontier.Shard, request frontier.Request, saved *download.Response) (*Trial, error) {
	u, err := weburl.Parse(request.URL)
	if err != nil {
		return nil, err
	}
	if saved != nil {
		trial := &Trial{}
		trial.Request, trial.At = request, stamp.Now()
		var err error
		trial.Page, _, err = s.readers[shard].Read(ctx, &trial.Observation, &reader.Answer{
			Request: request, URL: u, At: trial.At, Status: saved.Status, Header: saved.Header, Body: saved.Body, Explain: true,
		})
		return trial, err
	}
	g := s.newGetter(ctx, shard, u.Host(), frontier.Health{}, time.Now().Add(tryTime))
	defer g.Gate.Close()
	g.Explain = true
	g.Gate.Alone()
	if err := s.openSession(ctx, g, 1); err != nil {
		return nil, err
	}
	got, err := g.Get(ctx, &frontier.Task{Request: request})
	switch trouble := g.Gate.Health().Trouble; {
	case err != nil && trouble != "":
		return nil, errors.New(trouble)
	case errors.Is(err, sessions.ErrAccount):
		return nil, fmt.Errorf("account %s can't log in at %s; check its secret, and the pool's form and logged_out", g.Visitor.Session.Account, g.Reader.LoginURL())
	case err != nil:
		return nil, err
	case got.Last().Reason == frontier.ReasonRedirect:
		// The page is on another host, which has a gate of its own.
		return s.Try(ctx, shard, got.Last().Links[0], nil)
	}
	return &Trial{Observation: *got.Last(), Page: got.Found}, nil
}
