package extract

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// TimeLimit is how long one page may take to read. An ordinary page takes about a millisecond
// and the largest a few seconds, so a busy machine fails neither. It fits well within a lease.
const TimeLimit = 15 * time.Second

// A feed of more than longFeedBytes has feedTimes as long. After the longest download, that still fits in a lease.
const (
	longFeedBytes = 1 << 20
	feedTimes     = 6
)

func (d *document) timeLimit() time.Duration {
	if d.isFeed() && len(d.Body) > longFeedBytes {
		return feedTimes * d.extractor.timeLimit
	}
	return d.extractor.timeLimit
}

var errTimeLimit = errors.New("time limit")

// stopped reports whether the page has failed or its time is up. Every loop over items, links or values asks.
func (d *document) stopped() bool { return d.err != nil || d.ctx.Err() != nil }

// workOn notes what is being read, so that the time limit can name it. It reports whether the work should go on.
func (d *document) workOn(rule string, s *source) bool {
	if d.stopped() {
		return false
	}
	d.rule, d.source = rule, s
	return true
}

// failure returns why the page yields nothing, or nil. Once the context has ended,
// d.err is not to be believed: it may come from a step that stopped half way.
func (d *document) failure() error {
	if !errors.Is(context.Cause(d.ctx), errTimeLimit) {
		if err := d.ctx.Err(); err != nil {
			return err
		}
		return d.err
	}
	place := d.rule
	if d.source != nil {
		place += fmt.Sprintf(", at {%s}; narrow or simplify it", d.source)
	}
	return &LimitError{Limit: errTimeLimit.Error(), Detail: fmt.Sprintf("reading the page took over %v, in %s", d.timeLimit(), place)}
}
