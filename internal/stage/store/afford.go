package store

import (
	"context"
	"fmt"

	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

// Units that are spent on a page that is then left unfinished are lost, since the next try
// pays them again. So near the end of the budget a result is stored a few pages at a time.

const (
	// A result that may cost more than a 16th of the funds is stored in steps.
	carefulParts = 16
	// itemOverhead is about what a record's item holds besides its fields, in bytes.
	itemOverhead = 400
	// finishCost is the write units that finish a page: its item, its next entry and its lane.
	finishCost = 4
	// largestPage is the part of a day's budget that one page's records may take.
	largestPage = 0.8
	// linkParts leaves most of the funds for fetching: one page's links get a quarter at a time.
	linkParts = 4
	// minLinkStep is the fewest links that are worth a chunk of their own.
	minLinkStep = 32
)

// recordCost is the least that an observation's records cost, in write units of one replica.
func recordCost(o *message.Observation) (units int64) {
	if o.Repeats(o.Sightings) {
		return 0
	}
	for i := range o.Sightings {
		size := itemOverhead
		for name, value := range o.Sightings[i].Fields {
			size += len(name) + len(value)
		}
		units += int64(table.WriteUnits(size))
	}
	return units
}

// mostCost is about what an observation costs if all its records have changed and all its links are new.
func mostCost(o *message.Observation) int64 {
	return 2*recordCost(o) + 2*int64(len(o.Links)) + finishCost
}

// covered is how many of the observations, from the first, the units are sure to cover.
func covered(observations []message.Observation, units int64) int {
	for i := range observations {
		units -= mostCost(&observations[i])
		if units < 0 {
			return i
		}
	}
	return len(observations)
}

// funds is what is left of today's budget, in write units of one replica.
func (s *Stage) funds(ctx context.Context) (int64, error) {
	remaining, err := s.Meter.Remaining(ctx)
	return remaining / s.replicas(), err
}

func (s *Stage) replicas() int64 { return int64(s.Meter.Config().Replicas) }

// writeAffordable stores observations in order for as long as the budget lasts, and
// returns how many. It tells the update what a page costs, to size the lane's next batch.
func (s *Stage) writeAffordable(ctx context.Context, update *frontier.Update, observations []message.Observation) (stored int, err error) {
	if len(observations) == 0 {
		return 0, nil
	}
	funds, err := s.funds(ctx)
	if err != nil {
		return 0, err
	}
	ctx, spent := budget.Tally(ctx)
	if covered(observations, funds/carefulParts) < len(observations) {
		stored, err = s.writeInSteps(ctx, update, observations)
	} else {
		err = s.write(ctx, update, observations)
		if err == nil {
			stored = len(observations)
		}
	}
	update.Price = &frontier.Price{Typical: int(spent.Load() / s.replicas() / int64(max(1, stored)))}
	if stored < len(observations) {
		update.Price.Next = int(recordCost(&observations[stored]) + finishCost)
	}
	return stored, err
}

// writeInSteps stores as many observations at a time as the funds are sure to cover.
func (s *Stage) writeInSteps(ctx context.Context, update *frontier.Update, observations []message.Observation) (stored int, err error) {
	defer s.Meter.TakeTurn()()
	for stored < len(observations) {
		funds, err := s.funds(ctx)
		if err != nil {
			return stored, err
		}
		rest := observations[stored:]
		n := covered(rest, funds/2)
		if n > 0 {
			err = s.write(ctx, update, rest[:n])
		} else {
			n, err = 1, s.writeCostly(ctx, update, rest[0], funds)
		}
		if err != nil {
			return stored, err
		}
		stored += n
	}
	return stored, nil
}

// writeCostly stores one observation that may cost more than half of the funds. A page
// with more new links than its part of the funds is postponed. The links that were
// admitted cost nothing next time, so it gets further with each try.
func (s *Stage) writeCostly(ctx context.Context, update *frontier.Update, o message.Observation, funds int64) error {
	if need, daily := recordCost(&o), s.Meter.Daily()/s.replicas(); len(o.Sightings) > 1 && float64(need) > largestPage*float64(daily) {
		o.Detail = fmt.Sprintf("its %d records take %d write units, and a day's budget leaves %d here; raise %s, then `trawl recrawl --failed`",
			len(o.Sightings), need*s.replicas(), s.Meter.Daily(), s.Meter.DailyKey())
		o.Result, o.Reason, o.Sightings = frontier.Refused, frontier.ReasonOverBudget, nil
	}
	if recordCost(&o)+finishCost > funds {
		return budget.ErrSpent
	}
	page := []message.Observation{o}
	links := s.linksOf(update, page)
	var cuts []frontier.Cut
	// These links are tallied apart, since they say nothing of what the lane's next pages will cost.
	counted, spent := budget.Tally(ctx)
	for step := message.SureLinks; len(links) > 0; {
		step = min(step, len(links))
		cut, err := update.Admit(counted, links[:step])
		if err != nil {
			return err
		}
		cuts, links = append(cuts, cut...), links[step:]
		left := funds/linkParts - spent.Load()/s.replicas()
		if left <= 0 && len(links) > 0 {
			o.Result, o.Reason, o.Detail = frontier.Postponed, frontier.ReasonLinksWait, ""
			return update.Complete(ctx, []frontier.Outcome{o.Outcome})
		}
		step = max(int(left), minLinkStep)
	}
	outcomes, err := s.writeRecords(ctx, update, page)
	if err != nil {
		return err
	}
	markCuts(outcomes, cuts)
	return update.Complete(ctx, outcomes)
}
