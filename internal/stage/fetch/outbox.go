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
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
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
	// maxLinked bounds the memory that a batch spends on leaving out repeated links.
	maxLinked = 100_000
)

// part is a result that is being filled.
type part struct {
	message.Result
	since    time.Time
	size     int
	warc     *archive.File
	archived []*frontier.Archived
	// suspected holds the indexes of the failures that are dropped if the host is down.
	// If it only fails its witness, just those in costly are dropped. The rest are stored,
	// which moves their URLs to the back of the queue, so that they can't block the lane.
	suspected, costly []int
}

// outbox gathers a batch's observations and sends them to store.
type outbox struct {
	config *Config
	lease  frontier.LeaseRef
	gate   *gate.Gate
	feeds  *feedParts
	began  time.Time
	// turn guards the rest. It is held while waiting to hand over a part, which holds up the workers.
	turn     chan struct{}
	part     *part
	partSize int
	// linked holds the smallest depth at which the batch has passed on each link.
	linked map[string]int

	// One goroutine sends the parts. It sets sendErr on a failure, and closes stopped at its end.
	parts   chan *part
	stopped chan struct{}
	sendErr error
}

func newOutbox(ctx context.Context, config *Config, shard *frontier.Shard, lease *frontier.Lease, host *gate.Gate, feeds *feedParts) *outbox {
	_, shards := shard.Share(lease.Host)
	room := maxUnstored - config.Crawl.Politeness.Concurrency
	if slices.ContainsFunc(lease.Tasks, func(task frontier.Task) bool { return task.Basis.Observed != 0 }) {
		// Pages that were seen before may wait for the judge.
		room -= maxWaiting * shards
	}
	o := &outbox{
		config: config, lease: lease.LeaseRef, gate: host, feeds: feeds, began: time.Now(), turn: make(chan struct{}, 1), linked: map[string]int{},
		parts: make(chan *part), stopped: make(chan struct{}),
		// One part is being stored while the next fills, in each shard.
		partSize: max(8, room/(2*shards)),
	}
	o.begin()
	go func() {
		defer close(o.stopped)
		for p := range o.parts {
			// A later part may leave out links that an earlier one had, so none may follow a failure.
			if o.sendErr == nil {
				o.sendErr = o.send(ctx, p)
			}
			if o.sendErr != nil {
				host.Halt(gate.ErrHalted)
			}
		}
	}()
	return o
}

func (o *outbox) begin() {
	o.part = &part{Result: message.Result{Lease: o.lease}, since: time.Now()}
}

func (o *outbox) add(got *getter.Result) {
	o.turn <- struct{}{}
	defer func() { <-o.turn }()
	p := o.part
	if got.Exchange != nil {
		if err := o.archive(got); err != nil {
			o.gate.Halt(err)
			return
		}
	}
	for i := range got.Observations {
		observation := &got.Observations[i]
		observation.Links = o.withoutRepeats(observation.Links)
		p.size += observation.Size()
		if o.config.Observed != nil {
			o.config.Observed(o.lease.ID, observation)
		}
	}
	p.Observations = append(p.Observations, got.Observations...)
	if got.HostSuspected && len(got.Observations) == 1 {
		p.suspected = append(p.suspected, len(p.Observations)-1)
		if got.Costly {
			p.costly = append(p.costly, len(p.Observations)-1)
		}
	}
	full := p.size > maxResultBytes || p.warc != nil && p.warc.Size() > maxArchiveBytes
	n := len(p.Observations)
	switch {
	case !o.config.Platform.ResultsInOrder && full:
		o.gate.Halt(gate.ErrHalted)
	case o.config.Platform.ResultsInOrder && (full || n >= o.partSize || n >= minPart && time.Since(p.since) >= partAge):
		o.parts <- p
		o.begin()
	}
}

// withoutRepeats leaves out the links that an earlier observation of the batch has passed on.
// Only those that store is sure to admit count as passed on.
func (o *outbox) withoutRepeats(links []frontier.Request) []frontier.Request {
	if len(o.linked) > maxLinked {
		clear(o.linked)
	}
	kept := 0
	return slices.DeleteFunc(links, func(link frontier.Request) bool {
		plain := link.Method == "" && link.Pass.IsZero() && !link.Seed && link.Kind == frontier.KindPage && link.Lastmod == 0
		if depth, ok := o.linked[link.URL]; plain && ok && depth <= link.Depth {
			return true
		}
		if plain && kept < message.SureLinks {
			o.linked[link.URL] = link.Depth
		}
		kept++
		return false
	})
}

func (o *outbox) archive(got *getter.Result) error {
	defer got.Release()
	p := o.part
	if p.warc == nil {
		p.warc = archive.NewFile(map[string]string{
			"software": o.config.Software, "isPartOf": table.Join(o.config.Crawl.Name, o.lease.Geo, o.lease.Pool), "robots": "obey",
		})
	}
	offset, length, err := p.warc.Add(*got.Exchange)
	observation := got.Last()
	observation.Archive = &frontier.Archived{Offset: offset, Length: length, At: observation.At}
	p.archived = append(p.archived, observation.Archive)
	return err
}

func (o *outbox) send(ctx context.Context, p *part) error {
	if p.warc != nil {
		now := stamp.Now()
		name := now.Std().Format("150405") + "-" + table.NewID() + ".warc.gz"
		file, err := o.config.Archive.Put(ctx, path.Join(o.config.ArchivePrefix, o.config.Crawl.Name, o.lease.Geo, o.lease.Pool, now.Day(), name), p.warc.Bytes())
		if err != nil {
			return fmt.Errorf("write the archive: %w", err)
		}
		for _, a := range p.archived {
			a.File = file
		}
		p.ArchiveBytes = int64(p.warc.Size())
	}
	if err := o.config.Send(ctx, &p.Result); err != nil {
		return err
	}
	o.feeds.sent(ctx, &p.Result)
	return nil
}

// wait returns once the parts that were handed over have been sent. No add may follow.
func (o *outbox) wait() {
	close(o.parts)
	<-o.stopped
}

// close sends the last result, which frees the lane.
func (o *outbox) close(ctx context.Context, report frontier.Report) error {
	p := o.part
	p.Report, p.Millis = &report, time.Since(o.began).Milliseconds()
	var void []int
	if report.Health.Down {
		void = p.suspected
	} else if o.gate.Ailing() {
		void = p.costly
	}
	for _, i := range slices.Backward(void) {
		p.Observations = slices.Delete(p.Observations, i, i+1)
	}
	err := o.sendErr
	if err == nil {
		err = o.send(ctx, p)
		if err == nil || errors.Is(err, budget.ErrSpent) {
			return err
		}
	}
	// The batch's work is lost, but the lane need not wait for its lease to expire.
	if !errors.Is(err, budget.ErrSpent) {
		o.gate.Pause(err.Error(), 0)
	}
	_ = o.config.Send(ctx, &message.Result{Lease: p.Lease, Report: &frontier.Report{Health: o.gate.Health(), Broken: true}})
	return err
}
