package reader

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

const (
	// The tree of a page over largePage can take 100 MB, so such pages are read one at a time.
	largePage = 2 << 20
	// A page is slow once it has taken patience, and patiencePerMB for each megabyte. An ordinary one takes a hundredth of that.
	patience      = 250 * time.Millisecond
	patiencePerMB = time.Second
)

// ErrNoTurn says that a slow page was not read, because other slow pages took all the time that it could wait.
var ErrNoTurn = errors.New("other slow pages are being read")

// parsers bounds the pages in memory as trees, however many are being downloaded,
// and keeps slow pages from holding up the rest. Each channel holds a token for each page in it.
type parsers struct {
	ordinary, large, slow chan struct{}
}

func newParsers() *parsers {
	return &parsers{ordinary: make(chan struct{}, runtime.GOMAXPROCS(0)), large: make(chan struct{}, 1), slow: make(chan struct{}, 1)}
}

// run calls read for a page of so many bytes. If that proves slow, it stops it, and calls it again when
// no other slow page is being read. That second try also saves a page whose first fell in a stall of the
// machine. The wait for it ends with ErrNoTurn at until, unless that is zero.
func (p *parsers) run(ctx context.Context, bytes int, until time.Time, read func(context.Context) error) error {
	err := p.tryBriefly(ctx, bytes, read)
	if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	var late <-chan time.Time
	if !until.IsZero() && len(p.slow) > 0 {
		late = time.After(time.Until(until))
	}
	select {
	case p.slow <- struct{}{}:
		defer func() { <-p.slow }()
		return recovering(ctx, read)
	case <-late:
		return ErrNoTurn
	case <-ctx.Done():
		return ctx.Err()
	}
}

// tryBriefly does not watch ctx while it waits, because each page ahead of it leaves soon.
func (p *parsers) tryBriefly(ctx context.Context, bytes int, read func(context.Context) error) error {
	if bytes > largePage {
		p.large <- struct{}{}
		defer func() { <-p.large }()
	}
	p.ordinary <- struct{}{}
	defer func() { <-p.ordinary }()
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(bytes)*patiencePerMB>>20)
	defer cancel()
	return recovering(ctx, read)
}

// recovering turns a parser's panic into one failed page.
func recovering(ctx context.Context, read func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the parser failed: %v", cause)
		}
	}()
	return read(ctx)
}
