package frontier

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
)

const (
	jobPrefix = "job#"
	// A step starts no more work after stepTime. Its lock lasts for lockTime, in case its worker dies.
	lockTime = 2 * time.Minute
	stepTime = 5 * time.Second
)

// plan is the shard's item for work that takes many steps: admitting seeds, and
// walking every URL after an edit or for a repair. Each has a cursor.
type plan struct {
	// Epoch changes when items may have vanished, so that workers drop what they remember.
	Epoch string `json:"epoch"`
	// Seeds is a digest of the list, of which Admitted are in and Cut were over max_pages.
	Seeds    string `json:"seeds"`
	Admitted int    `json:"admitted"`
	Cut      int    `json:"cut,omitempty"`
	// Settings is a digest of scope and revisit as the URLs' items reflect them.
	Settings string `json:"settings"`
	MaxDepth int    `json:"max_depth"`
	MaxPages int    `json:"max_pages"`
	Walk     *walk  `json:"walk,omitempty"`
	// Repaired is the last repair that was begun, and RepairedBy when it ended.
	Repaired   regions.Repair `json:"repaired,omitzero"`
	RepairedBy stamp.Time     `json:"repaired_by,omitempty"`
	File       fileVersion    `json:"file,omitzero"`
	// Lock keeps two workers from paying for the same step.
	Lock *lock `json:"lock,omitempty"`
}

type lock struct {
	Holder string     `json:"holder"`
	Until  stamp.Time `json:"until"`
}

// planner holds the digests and extra requests that follow from the crawl file, worked out once.
type planner struct {
	once            sync.Once
	extra           []Request
	seeds, settings string
	// file is a digest of those two and of the rules.
	file string
}

func (s *Shard) plans() table.Of[plan] { return table.Of[plan]{Store: s.store, Table: table.Frontier} }

// planKey sorts before the inbox, so that one short read shows both.
func (s *Shard) planKey() table.Key { return table.Key{PK: s.name, SK: jobPrefix + "0"} }

// Step says what Advance may do.
type Step struct {
	Region  string
	Holder  string
	Fate    Fate
	Repairs []regions.Repair
	// Edited is when this worker's crawl file was saved. It is zero in a deployment.
	Edited stamp.Time
	// Deployed is set when the crawl has a deployment, whether or not this worker is part of it.
	Deployed bool
	// Affordable says how many pages the step may write now, when it has this many left.
	Affordable func(left int) int
}

// Standing is where the shard's plan stands.
type Standing struct {
	Epoch string
	// Walking is set while a walk is unfinished, and Blocked if no lane may be leased meanwhile.
	Walking, Blocked bool
	// SeedsLeft wait to be admitted, and SeedsCut were over max_pages.
	SeedsLeft, SeedsCut int
	// Posted is set when the inbox held URLs.
	Posted bool
	// Admitting is set when some of the seeds are in and others are not.
	Admitting bool
	// Worked is set when Advance got something done, so more may be ready at once.
	Worked bool
	// Walked is set when that was part of a walk.
	Walked bool
}

func (s *Shard) standing(p *plan) Standing {
	left := s.seedCount() - p.Admitted
	return Standing{Epoch: p.Epoch, Walking: p.Walk != nil, SeedsLeft: left, SeedsCut: p.Cut, Admitting: left > 0 && p.Admitted > 0}
}

// Standing reads the plan as the next Advance would find it.
func (s *Shard) Standing(ctx context.Context, repairs []regions.Repair) (Standing, error) {
	row, err := s.plans().One(ctx, s.planKey())
	if err != nil {
		return Standing{}, err
	}
	s.revise(&row.Value, repairs)
	return s.standing(&row.Value), nil
}

// Advance does one step of whatever the plan has left. With nothing left it is one read.
func (s *Shard) Advance(ctx context.Context, step Step) (Standing, error) {
	row, inbox, err := s.readJobs(ctx)
	if err != nil {
		return Standing{}, err
	}
	p := &row.Value
	adopted, err := s.adoptFile(&p.File, step)
	if err != nil {
		return Standing{}, err
	}
	revised := s.revise(p, step.Repairs) || adopted
	pages := s.stepSize(p, step)
	if !revised && pages == 0 {
		s.Enter(p.Epoch)
		standing := s.standing(p)
		if len(inbox) > 0 {
			parcels := (step.Affordable(len(inbox)*chunkEntries) + chunkEntries - 1) / chunkEntries
			standing.Posted, inbox = true, inbox[:min(len(inbox), parcels)]
		}
		standing.Worked = len(inbox) > 0
		return standing, s.drain(ctx, inbox)
	}
	if l := p.Lock; l != nil && stamp.Now() < l.Until {
		if dead, _ := step.Fate(l.Holder); !dead {
			standing := s.standing(p)
			standing.Blocked = revised || standing.Walking
			return standing, nil
		}
	}
	if !row.Exists() {
		if err := s.register(ctx); err != nil {
			return Standing{}, err
		}
	}
	p.Lock = &lock{Holder: step.Holder, Until: stamp.Now().Add(lockTime)}
	if lost, err := s.plans().Put(ctx, row); err != nil || len(lost) > 0 {
		return Standing{Blocked: true}, err
	}
	s.Enter(p.Epoch)
	walked := p.Walk != nil
	if walked {
		p.Walk.region = step.Region
		err = s.walk(ctx, p, pages)
	} else {
		err = s.admitSeeds(ctx, p, pages)
	}
	p.Lock = nil
	// Losing this write means that the lock ran out; its next holder repeats the step.
	_, unlockErr := s.plans().Put(budget.Closing(ctx), row)
	standing := s.standing(p)
	standing.Worked, standing.Walked, standing.Blocked = true, walked, standing.Walking
	return standing, errors.Join(err, unlockErr)
}

// stepSize is how many pages the next step may write. When the budget is too small for all
// that is left, seeds and edits take turns with fetching. A repair can't: until it has
// ended, the frontier is not to be trusted.
func (s *Shard) stepSize(p *plan, step Step) int {
	switch left := s.seedCount() - p.Admitted; {
	case p.Walk != nil && p.Walk.Repair:
		return math.MaxInt
	case p.Walk != nil:
		return step.Affordable(walkSize)
	case left > 0:
		return min(left, step.Affordable(left))
	default:
		return 0
	}
}

func (s *Shard) readJobs(ctx context.Context) (*table.Row[plan], []table.Item, error) {
	items, err := s.store.Range(ctx, table.Frontier, table.Range{PK: s.name, Prefix: jobPrefix, Limit: 16})
	if err != nil {
		return nil, nil, fmt.Errorf("read the plan of shard %s: %w", s, err)
	}
	if len(items) == 0 || items[0].Key != s.planKey() {
		return &table.Row[plan]{Key: s.planKey()}, items, nil
	}
	row, err := table.Decode[plan](items[0])
	return row, items[1:], err
}

// revise brings the plan into line with the crawl file and the repairs asked for,
// and reports whether that changed it.
func (s *Shard) revise(p *plan, repairs []regions.Repair) (revised bool) {
	s.digestCrawlFile()
	limits := s.crawl.Scope
	if p.Settings != s.plan.settings {
		if p.Settings != "" {
			wider := limits.MaxPages > p.MaxPages || p.MaxDepth >= 0 && (limits.MaxDepth < 0 || limits.MaxDepth > p.MaxDepth)
			p.Walk = p.Walk.restart(walk{Wider: wider})
		}
		p.Settings, p.MaxDepth, p.MaxPages, revised = s.plan.settings, limits.MaxDepth, limits.MaxPages, true
	}
	if repair, ok := p.owed(repairs); ok {
		p.Walk = p.Walk.restart(walk{Repair: true, Since: repair.Since, Foreign: repair.Foreign})
		// The seeds' items may be among what was lost.
		p.Repaired, p.Seeds, p.Epoch = regions.Repair{At: repair.At, Since: p.Walk.Since}, "", ""
	}
	if p.Seeds != s.plan.seeds {
		p.Seeds, p.Admitted, p.Cut, revised = s.plan.seeds, 0, 0, true
	}
	if p.Epoch == "" {
		p.Epoch = table.NewID()
	}
	return revised
}

// owed combines the repairs that the plan has not begun into one.
func (p *plan) owed(repairs []regions.Repair) (owed regions.Repair, ok bool) {
	owed.Foreign = true
	for _, r := range repairs {
		if r.At > p.Repaired.At {
			owed.Foreign = owed.Foreign && (r.Foreign || r.Since == 0)
			owed.At, owed.Since = max(owed.At, r.At), stamp.Earliest(owed.Since, r.Since)
		}
	}
	// If the last repair ended within the time that is now in doubt, its own work is in doubt too.
	if owed.Since != 0 && p.RepairedBy >= owed.Since {
		owed.Since = stamp.Earliest(owed.Since, p.Repaired.Since)
	}
	return owed, owed.At != 0
}
