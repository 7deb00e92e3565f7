package fetch

import (
	"context"
	"errors"

	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/state/frontier"
)

// Suspects get their verdicts at the end of the batch, or sooner once this many are waiting or take this much memory.
const (
	maxWaiting      = 32
	maxWaitingBytes = 1 << 20
)

// hearing passes a batch's answers through its judge, and on to its outbox. It is safe for concurrent use.
type hearing struct {
	getter *getter.Getter
	out    *outbox
	// turn guards the rest. It is held while witnesses are asked, which holds up the workers.
	turn         chan struct{}
	judge        *judge.Judge
	waiting      []suspect
	waitingBytes int
}

// suspect is an answer that waits for its verdict.
type suspect struct {
	*judge.Case
	got *getter.Result
}

func newHearing(g *getter.Getter, out *outbox, health frontier.Health) *hearing {
	return &hearing{
		getter: g, out: out, turn: make(chan struct{}, 1),
		judge: judge.New(g.Reader.Rules(), witnesses{g}, health.Signs, g.Shard.Delay(g.Gate.Host(), health)),
	}
}

func caseOf(task *frontier.Task, got *getter.Result) *judge.Case {
	return &judge.Case{Task: task, Observations: got.Observations, Look: got.Look, RedirectsTo: got.RedirectsTo}
}

func (h *hearing) add(ctx context.Context, task *frontier.Task, got *getter.Result) {
	h.turn <- struct{}{}
	defer func() { <-h.turn }()
	s := suspect{caseOf(task, got), got}
	if !h.judge.Hear(s.Case) {
		h.pass(ctx, s)
		return
	}
	h.waiting, h.waitingBytes = append(h.waiting, s), h.waitingBytes+got.Size()
	if len(h.waiting) == maxWaiting || h.waitingBytes > maxWaitingBytes {
		h.decide(ctx)
	}
}

// decide gives the waiting suspects their verdicts. One for which there is no time stays queued.
func (h *hearing) decide(ctx context.Context) {
	for _, s := range h.waiting {
		if err := h.judge.Verdict(ctx, s.Case); err != nil {
			s.got.Release()
			h.stop(err)
		} else {
			h.pass(ctx, s)
		}
	}
	h.waiting, h.waitingBytes = nil, 0
}

// stop ends the batch for an error of the judge's, unless that only means that time is up.
func (h *hearing) stop(err error) {
	if err != nil && !errors.Is(err, gate.ErrLate) && !errors.Is(err, getter.ErrNotNow) {
		h.getter.Gate.Halt(err)
	}
}

func (h *hearing) pass(ctx context.Context, s suspect) {
	s.got.Observations = s.Observations
	// Of doubted answers only a redesign is archived, so that corrected rules can read it.
	if o := s.got.Last(); !o.Succeeded() && o.Reason != frontier.ReasonFieldsLost {
		s.got.Release()
		s.got.Exchange = nil
	}
	if s.got.Overflow != nil && s.got.Last().Succeeded() {
		if err := h.out.feeds.keep(ctx, s.Task, s.got); err != nil {
			s.got.Release()
			h.stop(err)
			return
		}
	}
	h.out.add(s.got)
}

// witnesses implements judge.Witnesses for a batch.
type witnesses struct{ getter *getter.Getter }

func (w witnesses) Known(ctx context.Context, near frontier.Request) ([]frontier.Page, error) {
	return w.getter.Shard.Sample(ctx, near)
}

func (w witnesses) Ask(ctx context.Context, task *frontier.Task) (*judge.Case, error) {
	task.Validators = frontier.Validators{}
	got, err := w.getter.Probe(ctx, task)
	if err != nil {
		return nil, err
	}
	return caseOf(task, got), nil
}
