// Package report reads a crawl's stored state for people and their scripts. The
// JSON names here are public: new ones may be added, but none may change or go.
package report

import (
	"cmp"
	"context"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/outputs"
	"trawl/internal/state/regions"
	"trawl/internal/state/topic"
)

// Status is `trawl status --json`.
type Status struct {
	Crawl  string `json:"crawl"`
	Paused bool   `json:"paused"`
	Health Health `json:"health"`
	Pages  Pages  `json:"pages"`
	// Redirects counts the pages among the done that only lead to another.
	Redirects int `json:"redirects"`
	// Sitemaps counts the sitemaps by state. They are not among the pages.
	Sitemaps map[string]int `json:"sitemaps"`
	// Failures, Skips and Retries count URLs by reason.
	Failures map[string]int `json:"failures"`
	Skips    map[string]int `json:"skips"`
	Retries  map[string]int `json:"retries"`
	// Cuts counts, for each limit or trap guard, the pages whose links it kept out. Seeds over max_pages count too.
	Cuts map[string]int `json:"cuts"`
	// Problems counts dropped items and refused values, by type and reason.
	Problems map[string]int `json:"problems"`
	// IDWarnings says in sentences which records overwrite one another or have changed their IDs.
	IDWarnings []string `json:"id_warnings"`
	// Warnings says in sentences which fields seem broken, although no expect makes a verdict of it.
	Warnings []string `json:"warnings"`
	Fill     []Fill   `json:"fill"`
	Shards   []Shard  `json:"shards"`
	// Orphans are shards that have state and are no longer in the crawl file.
	Orphans []Shard `json:"orphans"`
	// Hosts has the worst first, then the busiest.
	Hosts     []Host           `json:"hosts"`
	HostCount int              `json:"host_count"`
	Accounts  []Account        `json:"accounts"`
	Budget    Budget           `json:"budget"`
	Outputs   []outputs.Status `json:"outputs"`
	// Intake is left out unless the crawl file names a topic.
	Intake *topic.Status `json:"intake,omitempty"`
}

// Pages counts URLs by state.
type Pages struct {
	Pending  int `json:"pending"`
	InFlight int `json:"in_flight"`
	Done     int `json:"done"`
	Failed   int `json:"failed"`
	Skipped  int `json:"skipped"`
	// Overdue counts the finished pages whose revisit is due; at least that many if OverdueMore.
	Overdue     int  `json:"overdue"`
	OverdueMore bool `json:"overdue_more,omitempty"`

	// revisiting counts the pages in flight that are among the finished and the overdue too.
	revisiting int
}

// Known counts each page once.
func (p Pages) Known() int {
	return p.Pending + p.InFlight - p.revisiting + p.Done + p.Failed + p.Skipped
}

// Revisits counts the finished pages that are due again, in flight or not.
func (p Pages) Revisits() int {
	// A recrawl leaves the entry of a page that is now pending, so the entries can outnumber the finished pages.
	return max(min(p.Overdue, p.Done+p.Failed+p.Skipped), p.revisiting)
}

// ToGo counts the pages that are to be fetched: new ones, retries and due revisits.
func (p Pages) ToGo() int { return p.Pending + p.InFlight - p.revisiting + p.Revisits() }

func (p *Pages) add(q Pages) {
	p.Pending += q.Pending
	p.InFlight += q.InFlight
	p.Done += q.Done
	p.Failed += q.Failed
	p.Skipped += q.Skipped
	p.Overdue += q.Overdue
	p.revisiting += q.revisiting
	p.OverdueMore = p.OverdueMore || q.OverdueMore
}

// Shard is one geo and pool.
type Shard struct {
	Geo       string     `json:"geo"`
	Pool      string     `json:"pool"`
	Owner     string     `json:"owner,omitempty"`
	Heartbeat stamp.Time `json:"heartbeat,omitempty"`
	// Waits says why its owner is not working on it, if it is not.
	Waits string `json:"waits,omitempty"`
	Pages Pages  `json:"pages"`
}

// Account is one account in this region.
type Account struct {
	Pool          string `json:"pool"`
	Name          string `json:"name"`
	RequestsToday int    `json:"requests_today"`
	Resting       string `json:"resting,omitempty"`
}

// Options says how much to read.
type Options struct {
	// Hosts is the most hosts to list.
	Hosts int
	// Detail adds what takes reads of its own: overdue pages, orphans, outputs, accounts, and the verdict BudgetSpent.
	Detail bool
	// NoWorker is set when every lease is known to be dead, so that nothing is in flight.
	NoWorker bool
}

// Read takes the figures from the lanes, so its time does not grow with the pages.
func Read(ctx context.Context, p *state.State, options Options) (*Status, error) {
	view, err := p.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	r := reader{Options: options, now: stamp.Now()}
	s := &Status{Crawl: p.Crawl.Name, Paused: view.Paused, Orphans: []Shard{}, Accounts: []Account{}, Outputs: []outputs.Status{}}
	for _, shard := range p.Shards {
		line, err := r.ownedShard(ctx, shard, view)
		if err != nil {
			return nil, err
		}
		if options.Detail {
			spent, err := outOfBudget(ctx, p, line.Owner, r.need)
			if err != nil {
				return nil, err
			}
			if spent != "" {
				r.spent, r.spentKey = append(r.spent, shard.String()), spent
			}
		}
		s.Shards = append(s.Shards, line)
		s.Pages.add(line.Pages)
	}
	s.Sitemaps, s.Cuts, s.Problems = r.counts.Group(frontier.GroupSitemaps), r.counts.Group(frontier.GroupCut), r.counts.Group(frontier.GroupProblems)
	s.Failures, s.Skips, s.Retries = r.counts.Group(frontier.Failed), r.counts.Group(frontier.Skipped), r.counts.Group(frontier.Pending)
	s.Redirects = r.counts.Group(frontier.Done)[string(frontier.ReasonRedirect)]
	s.Fill, s.IDWarnings = fillRates(p, r.counts, s.Pages), idWarnings(p, r.counts)
	addShardFill(p, s.Fill, r.hosts)
	s.Warnings = emptyFields(p, s.Fill)
	slices.SortStableFunc(r.hosts, worstFirst)
	s.Health = health(p, s, view, &r)
	s.HostCount, s.Hosts = len(r.hosts), append([]Host{}, r.hosts[:min(len(r.hosts), options.Hosts)]...)
	s.Budget, err = readBudget(ctx, p, r.now)
	s.Budget.Spent = r.spentKey
	if err != nil || !options.Detail {
		return s, err
	}
	return s, s.addDetail(ctx, p, r.now)
}

// reader adds up the lanes.
type reader struct {
	Options
	now    stamp.Time
	counts frontier.Counts
	hosts  []Host
	// overdueRead counts the overdue pages found so far, to bound the reading.
	overdueRead int
	// need is the write units that the cheapest due lane of the present shard needs to go on; zero if none is due.
	need int64
	// spent names the shards that wait for their budget, and spentKey that budget.
	spent    []string
	spentKey string
}

// maxOverdueRead bounds the queue entries that one Read counts. Past it, Overdue is a lower bound.
const maxOverdueRead = 100_000

// laneReadCost is what reading a lane's queue at all counts for against maxOverdueRead.
const laneReadCost = 200

func (r *reader) ownedShard(ctx context.Context, shard *frontier.Shard, view *regions.View) (Shard, error) {
	line, err := r.shard(ctx, shard)
	if err != nil {
		return line, err
	}
	line.Owner = view.Owner(shard.Spec)
	line.Heartbeat = view.Heartbeats[line.Owner].At
	fromOwner := *view
	fromOwner.Region = line.Owner
	standing, err := shard.Standing(ctx, fromOwner.Repairs(shard.Spec))
	line.Waits = fromOwner.Barred(shard.Spec)
	if line.Waits == "" && standing.Walking {
		line.Waits = "its URLs are to be checked, after an edit or for a repair"
	}
	if standing.Admitting {
		line.Pages.Pending += standing.SeedsLeft
		r.need = cmp.Or(r.need, int64(min(standing.SeedsLeft, 1))*smallestBatch)
	}
	r.counts.Note(frontier.GroupCut, string(frontier.ReasonMaxPages), standing.SeedsCut)
	return line, err
}

func (r *reader) shard(ctx context.Context, shard *frontier.Shard) (Shard, error) {
	line := Shard{Geo: shard.Spec.Geo, Pool: shard.Spec.Pool}
	r.need = 0
	lanes, err := shard.Lanes(ctx)
	for i := 0; i < len(lanes) && err == nil; i++ {
		l := &lanes[i]
		host := Host{
			Host: l.Host, Geo: line.Geo, Pool: line.Pool, Pages: r.pages(l),
			DelayMillis: shard.Delay(l.Host, l.Health).Milliseconds(), NextDue: l.Due(frontier.Forever),
			Failures: l.Counts.Group(frontier.Failed), Retries: l.Counts.Group(frontier.Pending), Counts: l.Counts, revisit: l.Revisit,
		}
		if host.NextDue != 0 {
			host.Trouble = l.Trouble
		}
		if l.PausedUntil > r.now {
			host.PausedUntil = l.PausedUntil
		}
		host.Pages.OverdueMore = r.overdueRead > maxOverdueRead
		if r.Detail && !host.Pages.OverdueMore {
			host.Pages.Overdue, host.Pages.OverdueMore, err = shard.Overdue(ctx, l, r.now)
			// After a repair a page may be queued twice, so the entries can outnumber the pages.
			host.Pages.Overdue = min(host.Pages.Overdue, l.Counts.Pages())
			if l.Lease != nil && l.Counts[frontier.Pending] <= 0 {
				// A batch's entries stay queued until it ends, also those that are stored by now.
				host.Pages.Overdue = max(0, host.Pages.Overdue-l.Lease.Stored)
			}
			r.overdueRead += host.Pages.Overdue + laneReadCost*min(host.Pages.Overdue, 1)
		}
		host.judge(l)
		r.need = cheapest(r.need, l, r.now)
		r.counts.Add(l.Counts, 1)
		r.hosts = append(r.hosts, host)
		line.Pages.add(host.Pages)
	}
	return line, err
}

func (r *reader) pages(l *frontier.Lane) Pages {
	pages := Pages{Done: max(0, l.Counts[frontier.Done]), Failed: max(0, l.Counts[frontier.Failed]), Skipped: max(0, l.Counts[frontier.Skipped])}
	if l.Lease != nil && l.Lease.Expires > r.now && !r.NoWorker {
		pages.InFlight = max(0, l.Lease.Size-l.Lease.Stored)
	}
	pages.Pending = max(0, l.Counts[frontier.Pending]-pages.InFlight)
	pages.revisiting = max(0, pages.InFlight-max(0, l.Counts[frontier.Pending]))
	return pages
}

func (s *Status) addDetail(ctx context.Context, p *state.State, now stamp.Time) error {
	orphans, err := frontier.Orphans(ctx, p.Unmetered, p.Crawl)
	if err != nil {
		return err
	}
	for _, shard := range orphans {
		line, err := (&reader{Options: Options{NoWorker: true}, now: now}).shard(ctx, shard)
		if err != nil {
			return err
		}
		s.Orphans = append(s.Orphans, line)
	}
	for i := range p.Crawl.Outputs {
		output, err := p.Outputs.Status(ctx, &p.Crawl.Outputs[i])
		if err != nil {
			return err
		}
		s.Outputs = append(s.Outputs, output)
		s.Health.checkOutput(output, now)
	}
	if p.Topic != nil {
		s.Intake, err = p.Topic.Status(ctx)
		if err != nil {
			return err
		}
		s.Health.checkIntake(s.Intake, now)
	}
	accounts, err := p.Sessions.Accounts(ctx)
	for _, a := range accounts {
		line := Account{Pool: a.Pool, Name: a.Name, Resting: a.Resting()}
		if a.Day == now.Day() {
			line.RequestsToday = a.Used
		}
		s.Accounts = append(s.Accounts, line)
	}
	return err
}
