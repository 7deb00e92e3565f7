package reader

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func endless(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestSlowPagesHoldUpNoOtherAndStopWhenCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newParsers()
		ctx, cancel := context.WithCancel(t.Context())
		stopped := make(chan error)
		slowPages := 2 * cap(p.ordinary)
		for range slowPages {
			go func() { stopped <- p.run(ctx, 0, time.Time{}, endless) }()
		}
		synctest.Wait()
		start := time.Now()
		if err := p.run(ctx, 0, time.Time{}, func(context.Context) error { return nil }); err != nil || time.Since(start) > 2*patience {
			t.Errorf("an ordinary page gives %v after %v", err, time.Since(start))
		}
		if err := p.run(ctx, 0, time.Now().Add(time.Minute), endless); !errors.Is(err, ErrNoTurn) {
			t.Errorf("a slow page whose lease ends gives %v", err)
		}
		cancel()
		for range slowPages {
			if err := <-stopped; !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled page gives %v", err)
			}
		}
	})
}

func TestPageThatMetAStallIsReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		err := newParsers().run(t.Context(), 0, time.Now(), func(ctx context.Context) error {
			tries++
			if tries == 1 {
				return endless(ctx)
			}
			return ctx.Err()
		})
		if err != nil || tries != 2 {
			t.Errorf("got %v after %d tries", err, tries)
		}
	})
}
