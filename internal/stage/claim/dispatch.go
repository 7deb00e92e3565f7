package claim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

const (
	// leaseCost is the write units of a lease itself: claim, start, release and its chunks.
	leaseCost = 12
	// probeSize is a batch for a host in trouble.
	probeSize = 16
	// parallel is how many lanes are popped at once.
	parallel = 16
	// indexLag is how long a message counts against the room before the index shows it.
	indexLag = 500 * time.Millisecond
	// maxSockets keeps a message's connections within Lambda's 1,024 file descriptors.
	maxSockets = 512
	// maxPopped keeps a round short, so that its first lease is not old when it is sent.
	maxPopped = 512
)

// offer is a lane on its way from the index to a message.
type offer struct {
	candidate
	lane *table.Row[frontier.Lane]
	// limit is the batch size, and perPage the units that each is expected to take.
	limit   int
	perPage int64
	draft   *frontier.Draft
	won     bool
	err     error
}

// dispatch leases the longest-waiting lanes that there is room and budget for.
func (s *Stage) dispatch(ctx context.Context, due []candidate, room int) {
	var offers []*offer
	for i, c := range due {
		if i < min(room*s.Pack, maxPopped) {
			offers = append(offers, &offer{candidate: c})
		} else {
			c.pass.Waiting = true
		}
	}
	for step := range slices.Chunk(offers, s.stepSize()) {
		if room <= 0 || s.awaitTurn(ctx, step) != nil {
			for _, o := range step {
				o.pass.Waiting = true
			}
			continue
		}
		room -= s.offer(ctx, step, room)
	}
}

// offer takes lanes all the way to fetch, and returns how many messages it filled.
func (s *Stage) offer(ctx context.Context, offers []*offer, room int) int {
	offers = s.sized(s.read(ctx, offers))
	each(offers, func(o *offer) { o.draft, o.err = o.shard.Pop(ctx, o.lane, o.limit, s.RevisitsUntil) })
	offers = slices.DeleteFunc(offers, func(o *offer) bool {
		o.pass.fail(o.err)
		o.pass.Worked = o.pass.Worked || o.err == nil && o.draft == nil
		return o.draft == nil
	})
	messages := s.pack(offers, room)
	s.lease(ctx, slices.Concat(messages...))
	for _, offers := range messages {
		s.send(ctx, slices.DeleteFunc(offers, func(o *offer) bool { return !o.won }))
	}
	return len(messages)
}

func each(offers []*offer, do func(*offer)) {
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, o := range offers {
		group.Go(func() error {
			do(o)
			return nil
		})
	}
	_ = group.Wait() // Each offer keeps its own error.
}

func byShard(offers []*offer) (groups [][]*offer) {
	for _, o := range offers {
		if i := slices.IndexFunc(groups, func(g []*offer) bool { return g[0].shard == o.shard }); i >= 0 {
			groups[i] = append(groups[i], o)
		} else {
			groups = append(groups, []*offer{o})
		}
	}
	return groups
}

// read fetches the lanes themselves, since the index lags, and keeps those that are free and due.
func (s *Stage) read(ctx context.Context, offers []*offer) []*offer {
	for _, group := range byShard(offers) {
		hosts := make([]string, len(group))
		for i, o := range group {
			hosts[i] = o.Host
		}
		lanes, err := group[0].shard.ReadLanes(ctx, hosts)
		group[0].pass.fail(err)
		for i, lane := range lanes {
			group[i].lane = lane
		}
	}
	return slices.DeleteFunc(offers, func(o *offer) bool { return o.lane == nil || !s.free(ctx, o) })
}

func (s *Stage) free(ctx context.Context, o *offer) bool {
	l := &o.lane.Value
	if l.Lease != nil {
		dead, blame := s.Fate(l.Lease.Holder)
		if !dead && stamp.Now() < l.Lease.Expires {
			o.pass.Leased++
			return false
		}
		err := o.shard.Reclaim(ctx, o.lane, blame || !dead)
		if o.pass.fail(err); err != nil {
			return false
		}
		o.pass.Worked = true
	}
	due := l.Due(s.RevisitsUntil)
	if l.Lease == nil && due != 0 && due <= stamp.Now() {
		return true
	}
	if o.pass.Next = stamp.Earliest(o.pass.Next, due); due != l.Due(frontier.Forever) {
		s.states[o.shard].resting[o.Listed] = stamp.Earliest(due, stamp.Now().Add(restTime))
	}
	return false
}

// sized gives each lane a batch that fills its window at the host's pace, and that
// the budget can store even if it costs twice what is expected.
func (s *Stage) sized(offers []*offer) []*offer {
	return slices.DeleteFunc(offers, func(o *offer) bool {
		l, p := &o.lane.Value, o.pass
		replicas := int64(p.Meter.Config().Replicas)
		if p.funds < (leaseCost+2*pageCost)*replicas {
			p.starved = true
			return true
		}
		o.limit, o.perPage = frontier.MaxBatch, int64(max(pageCost, l.Growth+2))*replicas
		if delay := o.shard.Delay(l.Host, l.Health); delay > 0 {
			o.limit = min(o.limit, int(frontier.Window/delay))
		}
		if l.Limit > 0 {
			o.limit = min(o.limit, l.Limit)
		}
		if l.Troubles > 0 {
			o.limit = min(o.limit, probeSize)
		}
		if pending := l.Counts[frontier.Pending]; l.Revisit == 0 && !l.CountsInDoubt && pending > 0 {
			// Setting aside more than the lane holds would starve the lanes after it.
			o.limit = min(o.limit, pending+probeSize)
		}
		o.limit = int(max(1, min(int64(o.limit), p.funds/2/o.perPage)))
		p.funds -= o.cost(o.limit)
		return false
	})
}

func (o *offer) cost(pages int) int64 {
	return leaseCost*int64(o.pass.Meter.Config().Replicas) + int64(pages)*o.perPage
}

// pack fills up to room messages. A suspect gets one to itself, so that if it
// kills its worker there is no doubt which page did.
func (s *Stage) pack(offers []*offer, room int) (messages [][]*offer) {
	open, sockets := -1, 0
	for _, o := range offers {
		need := o.pass.Spec.Politeness.Concurrency
		switch {
		case !o.draft.Alone && open >= 0 && len(messages[open]) < s.Pack && sockets+need <= maxSockets:
			messages[open], sockets = append(messages[open], o), sockets+need
			o.draft.Message = messages[open][0].draft.Message
		case len(messages) < room:
			if !o.draft.Alone {
				open, sockets = len(messages), need
			}
			messages, o.draft.Message = append(messages, []*offer{o}), table.NewID()
		default:
			o.pass.Waiting = true
		}
		o.draft.Cost = o.cost(len(o.draft.Tasks))
	}
	return messages
}

func (s *Stage) lease(ctx context.Context, offers []*offer) {
	for _, group := range byShard(offers) {
		shard, p := group[0].shard, group[0].pass
		drafts := make([]*frontier.Draft, len(group))
		for i, o := range group {
			drafts[i] = o.draft
		}
		// If a write is in doubt its lease is sent anyway: fetch starts only one that the lane shows.
		won, err := shard.Lease(ctx, drafts, s.Holder, s.states[shard].epoch)
		if p.fail(err); errors.Is(err, budget.ErrSpent) {
			continue
		}
		for _, o := range group {
			o.won = slices.Contains(won, o.draft)
		}
		s.states[shard].spendTurns(len(group))
		p.Leased += len(group)
		p.Worked = p.Worked || len(won) > 0
	}
}

func (s *Stage) send(ctx context.Context, offers []*offer) {
	if len(offers) == 0 {
		return
	}
	batch := &message.Pack{}
	for _, o := range offers {
		batch.Leases = append(batch.Leases, o.draft.Lease)
	}
	err := s.Send(ctx, batch)
	if err == nil {
		if s.Pack > 1 {
			s.sent[offers[0].draft.Message] = stamp.Now().Add(indexLag)
		}
		return
	}
	for _, o := range offers {
		o.pass.fail(errors.Join(fmt.Errorf("send a batch: %w", err), o.shard.Begin(o.draft.LeaseRef).Abandon(ctx, nil)))
	}
}
