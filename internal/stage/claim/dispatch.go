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
	// first is when its first request may go, and delay the time between its requests.
	first stamp.Time
	delay time.Duration
	// limit is the batch size, and perPage the units that each is expected to take.
	limit   int
	perPage int64
	draft   *frontier.Draft
	won     bool
	err     error
}

// dispatch leases the longest-waiting lanes that there is room and budget for. Hosts that
// don't answer would fill every slot with timeouts, so they get messages of their own,
// and half of the slots at most.
func (s *Stage) dispatch(ctx context.Context, due []candidate, busy inFlight) {
	var well, ailing []candidate
	for _, c := range due {
		c.round.lanesDue++
		if c.Ailing {
			ailing = append(ailing, c)
		} else {
			well = append(well, c)
		}
	}
	room, ailingRoom := s.room(busy)
	if len(due) > 0 && due[0].Ailing {
		room -= s.fill(ctx, ailing, min(room, ailingRoom))
		s.fill(ctx, well, room)
	} else {
		room -= s.fill(ctx, well, room)
		s.fill(ctx, ailing, min(room, ailingRoom))
	}
}

// fill leases lanes into up to room messages, and returns how many it sent.
func (s *Stage) fill(ctx context.Context, due []candidate, room int) (sent int) {
	var offers []*offer
	for i, c := range due {
		if i < min(room*s.Platform.LanesPerMessage, maxPopped) {
			offers = append(offers, &offer{candidate: c})
		} else {
			c.round.Waiting = true
		}
	}
	for step := range slices.Chunk(offers, s.stepSize()) {
		if sent >= room || s.awaitTurn(ctx, step) != nil {
			for _, o := range step {
				o.round.Waiting = true
			}
			continue
		}
		sent += s.offer(ctx, step, room-sent)
	}
	return sent
}

// offer reads, pops, leases and sends the lanes, and returns how many messages it filled.
func (s *Stage) offer(ctx context.Context, offers []*offer, room int) int {
	offers = slices.DeleteFunc(s.read(ctx, offers), func(o *offer) bool { return !o.size() })
	each(offers, func(o *offer) { o.draft, o.err = o.shard.Pop(ctx, o.lane, o.limit, s.RevisitsUntil) })
	offers = slices.DeleteFunc(offers, func(o *offer) bool {
		o.round.fail(o.err)
		o.round.Worked = o.round.Worked || o.err == nil && o.draft == nil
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
		group[0].round.fail(err)
		for i, lane := range lanes {
			group[i].lane = lane
		}
	}
	return slices.DeleteFunc(offers, func(o *offer) bool { return o.lane == nil || !s.free(ctx, o) })
}

// free reports whether the lane can be leased now. It first takes back a lease that has expired or whose holder died.
func (s *Stage) free(ctx context.Context, o *offer) bool {
	l := &o.lane.Value
	if l.Lease != nil {
		dead, blame := s.Platform.Fate(l.Lease.Holder)
		if !dead && stamp.Now() < l.Lease.Expires {
			o.round.Leased++
			return false
		}
		err := o.shard.Reclaim(ctx, o.lane, blame || !dead)
		o.round.fail(err)
		if err != nil {
			return false
		}
		o.round.Worked = true
	}
	due := l.Due(s.RevisitsUntil)
	if l.Lease == nil && (due != 0 && due <= stamp.Now() || s.mayComeAlong(o)) {
		o.pace()
		// A crawl that is out of budget must show it now, and not keep claim waiting for each shift.
		return o.starves() || s.onShift(o)
	}
	o.round.Next = stamp.Earliest(o.round.Next, due)
	if due != l.Due(frontier.Forever) {
		s.memory[o.shard].resting[o.Listed] = stamp.Earliest(due, stamp.Now().Add(restTime))
	}
	return false
}

// pack fills up to room messages. A batch that is suspected of killing its worker gets
// a message to itself, so that another death leaves no doubt about the cause.
func (s *Stage) pack(offers []*offer, room int) (messages [][]*offer) {
	open, sockets := -1, 0
	for _, o := range offers {
		need := o.round.crawl.Crawl.Politeness.Concurrency
		switch {
		case !o.draft.Alone && open >= 0 && len(messages[open]) < s.Platform.LanesPerMessage && sockets+need <= maxSockets:
			messages[open], sockets = append(messages[open], o), sockets+need
			o.draft.Message = messages[open][0].draft.Message
		case len(messages) < room:
			if !o.draft.Alone {
				open, sockets = len(messages), need
			}
			messages, o.draft.Message = append(messages, []*offer{o}), table.NewID()
		default:
			o.round.Waiting = true
		}
		o.draft.Cost = o.cost(len(o.draft.Tasks))
		o.draft.Ends = o.first.Add(time.Duration(len(o.draft.Tasks)-1) * o.delay)
	}
	return messages
}

func (s *Stage) lease(ctx context.Context, offers []*offer) {
	for _, group := range byShard(offers) {
		shard, r := group[0].shard, group[0].round
		drafts := make([]*frontier.Draft, len(group))
		for i, o := range group {
			drafts[i] = o.draft
			r.crawl.Meter.Expect(len(o.draft.Tasks), revisits(o.draft.Tasks))
		}
		// A lease whose write is in doubt is sent anyway, since fetch checks the lane before it starts.
		won, err := shard.Lease(ctx, drafts, s.Holder, s.memory[shard].epoch)
		r.fail(err)
		if errors.Is(err, budget.ErrSpent) {
			continue
		}
		for _, o := range group {
			o.won = slices.Contains(won, o.draft)
		}
		s.memory[shard].spendTurns(len(group), s.Platform.LeasesPerSecond)
		r.Leased += len(group)
		r.Worked = r.Worked || len(won) > 0
	}
}

func revisits(tasks []frontier.Task) (n int) {
	for i := range tasks {
		if tasks[i].Basis.Scheduled != 0 {
			n++
		}
	}
	return n
}

func (s *Stage) send(ctx context.Context, offers []*offer) {
	if len(offers) == 0 {
		return
	}
	pack := &message.Pack{}
	for _, o := range offers {
		pack.Leases = append(pack.Leases, o.draft.Lease)
	}
	err := s.Send(ctx, pack)
	if err == nil {
		if s.Platform.LanesPerMessage > 1 {
			s.sent[offers[0].draft.Message] = sentMessage{until: stamp.Now().Add(indexLag), ailing: offers[0].Ailing}
		}
		return
	}
	for _, o := range offers {
		o.round.fail(fmt.Errorf("send a batch: %w", err))
		o.round.fail(o.shard.Begin(o.draft.LeaseRef).Abandon(ctx, nil))
	}
}
