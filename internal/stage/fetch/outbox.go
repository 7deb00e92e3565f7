package fetch

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/archive"
)

const (
	// A result ends at these sizes, so that store has the time and memory for it.
	maxResultBytes  = 2 << 20
	maxArchiveBytes = 8 << 20
	// maxUnstored bounds a host's pages that are downloaded and not yet stored,
	// which is what a kill repeats.
	maxUnstored = 280
	// A part of at least minPart pages is sent after partAge, to show progress.
	minPart = 32
	partAge = time.Second
)

// part is a result that is being filled.
type part struct {
	message.Result
	since    time.Time
	size     int
	warc     *archive.File
	archived []*frontier.Archived
	// doubtful holds the places of the failures that are void if the host is down.
	// Those in costly are also void if it is ailing. The rest then stand, which
	// moves their URLs to the back, so that they can't block the lane.
	doubtful, costly []int
}

// outbox gathers a visit's observations and sends them to store.
type outbox struct {
	*visit
	ctx context.Context
	// turn guards the rest. It is held while waiting to hand over a part, which holds up the workers.
	turn     chan struct{}
	part     *part
	partSize int
	// linked holds the smallest depth at which the batch has passed on each link.
	linked map[string]int

	parts   chan *part
	stopped chan struct{}
	sendErr error
}

func (v *visit) newOutbox(ctx context.Context) *outbox {
	o := &outbox{
		visit: v, ctx: ctx, turn: make(chan struct{}, 1), linked: map[string]int{},
		parts: make(chan *part), stopped: make(chan struct{}),
		// One part is being stored while the next fills, in each shard.
		partSize: max(8, (maxUnstored-v.Crawl.Politeness.Concurrency)/(2*v.pacer.among)),
	}
	o.begin()
	go func() {
		defer close(o.stopped)
		for p := range o.parts {
			// A later part may leave out links that an earlier one had, so none may follow a failure.
			if o.sendErr == nil {
				if o.sendErr = o.send(p); o.sendErr != nil {
					v.halt(errHalted)
				}
			}
		}
	}()
	return o
}

func (o *outbox) begin() {
	o.part = &part{Result: message.Result{Lease: o.lease.LeaseRef}, since: time.Now()}
}

func (o *outbox) add(m made) {
	o.turn <- struct{}{}
	defer func() { <-o.turn }()
	p := o.part
	if m.exchange != nil {
		if err := o.archive(m); err != nil {
			o.halt(err)
			return
		}
	}
	for i := range m.observations {
		observation := &m.observations[i]
		observation.Links = slices.DeleteFunc(observation.Links, o.repeats)
		p.size += observation.Size()
		if o.Observed != nil {
			o.Observed(observation)
		}
	}
	if p.Observations = append(p.Observations, m.observations...); m.doubtful && len(m.observations) == 1 {
		p.doubtful = append(p.doubtful, len(p.Observations)-1)
		if m.costly {
			p.costly = append(p.costly, len(p.Observations)-1)
		}
	}
	full := p.size > maxResultBytes || p.warc != nil && p.warc.Size() > maxArchiveBytes
	n := len(p.Observations)
	switch {
	case !o.Platform.ResultsInOrder && full:
		o.halt(errHalted)
	case o.Platform.ResultsInOrder && (full || n >= o.partSize || n >= minPart && time.Since(p.since) >= partAge):
		o.parts <- p
		o.begin()
	}
}

// repeats reports whether an earlier observation of the batch has passed the link on.
func (o *outbox) repeats(link frontier.Request) bool {
	if link.Method != "" || !link.Pass.IsZero() || link.Seed || link.Kind != frontier.KindPage {
		return false
	}
	if depth, ok := o.linked[link.URL]; ok && depth <= link.Depth {
		return true
	}
	if len(o.linked) > 100_000 {
		clear(o.linked)
	}
	o.linked[link.URL] = link.Depth
	return false
}

func (o *outbox) archive(m made) error {
	defer m.response.Release()
	p := o.part
	if p.warc == nil {
		p.warc = archive.NewFile(map[string]string{
			"software": o.Software, "isPartOf": table.Join(o.Crawl.Name, o.lease.Geo, o.lease.Pool), "robots": "obey",
		})
	}
	offset, length, err := p.warc.Add(*m.exchange)
	observation := &m.observations[len(m.observations)-1]
	observation.Archive = &frontier.Archived{Offset: offset, Length: length, At: observation.At}
	p.archived = append(p.archived, observation.Archive)
	return err
}

func (o *outbox) send(p *part) error {
	if p.warc != nil {
		now := stamp.Now()
		name := now.Std().Format("150405") + "-" + table.NewID() + ".warc.gz"
		file, err := o.Archive.Put(o.ctx, path.Join(o.ArchivePrefix, o.Crawl.Name, o.lease.Geo, o.lease.Pool, now.Day(), name), p.warc.Bytes())
		if err != nil {
			return fmt.Errorf("write the archive: %w", err)
		}
		for _, a := range p.archived {
			a.File = file
		}
		p.ArchiveBytes = int64(p.warc.Size())
	}
	return o.Send(o.ctx, &p.Result)
}

// close sends the last result, which frees the lane. It returns what went wrong
// with the worker itself, as opposed to the host or its pages.
func (o *outbox) close() error {
	close(o.parts)
	<-o.stopped
	fault := o.settle()
	if o.session != nil {
		fault = errors.Join(fault, o.session.Close(budget.Closing(o.ctx)))
	}
	p := o.part
	p.Millis = time.Since(o.began).Milliseconds()
	p.Report = &frontier.Report{Health: o.health.final()}
	if o.ranOut.Load() {
		p.Report.Reached = max(1, int(o.reached.Load()))
	}
	var void []int
	if p.Report.Health.Down {
		void = p.doubtful
	} else if o.health.pause.ailing {
		void = p.costly
	}
	for _, i := range slices.Backward(void) {
		p.Observations = slices.Delete(p.Observations, i, i+1)
	}
	err := o.sendErr
	if err == nil {
		if err = o.send(p); err == nil || errors.Is(err, budget.ErrSpent) {
			return errors.Join(fault, err)
		}
	}
	// The batch's work is lost, but the lane need not wait for its lease to expire.
	if !errors.Is(err, budget.ErrSpent) {
		o.health.trouble(pause{reason: clip(err.Error())})
	}
	_ = o.Send(o.ctx, &message.Result{Lease: p.Lease, Report: &frontier.Report{Health: o.health.final(), Broken: true}})
	return errors.Join(fault, err)
}

// settle turns the reason that the batch ended into a pause, if it calls for one.
func (v *visit) settle() (fault error) {
	cause := context.Cause(v.running)
	var unavailable *sessions.Unavailable
	switch {
	case errors.As(cause, &unavailable):
		v.health.trouble(pause{reason: clip(unavailable.Reason), until: unavailable.Until})
		return nil
	case errors.Is(cause, budget.ErrSpent):
		return cause
	case cause == nil, v.caller.Err() != nil:
		return nil //nolint:nilerr // A caller that has gone is no fault.
	}
	for _, ordinary := range []error{errHalted, errWaiting, sessions.ErrQuota, sessions.ErrAccount} {
		if errors.Is(cause, ordinary) {
			return nil
		}
	}
	v.health.trouble(pause{reason: clip(cause.Error())})
	return cause
}
