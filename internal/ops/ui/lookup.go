package ui

import (
	"context"
	"errors"
	"slices"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	maxExamples = 6
	// The search for examples reads at most peekPages of a table, and decodes peekItems of each.
	peekPages, peekItems = 2, 100
	// Examples and versions change slowly, so they are kept for this many refreshes.
	keepExamples, keepNoExamples, keepVersions = 60, 3, 2
)

// lookup is the page's part about one ID.
type lookup struct {
	// Query is what was asked for. Without one, the first example is shown.
	Query, ID string
	Examples  []example
	// Histories has one entry for each type that has the ID.
	Histories []history
	Trouble   string
}

// example is a record that the page links to, so that there is something to click before any ID is typed.
type example struct{ ID, Name, Link string }

func (s *Server) lookUp(ctx context.Context, snap *snapshot, query, field string) lookup {
	l := lookup{Query: query, ID: query}
	var err error
	if snap.status.Pages.Done > 0 {
		l.Examples, err = s.examples.get(ctx, s.examplesAge, func(ctx context.Context, _ []example) ([]example, error) {
			return findExamples(ctx, snap.State)
		})
	}
	if l.ID == "" && len(l.Examples) > 0 {
		l.ID = l.Examples[0].ID
	}
	if l.ID != "" {
		var versions []shared.Record
		age := fixed[[]shared.Record](keepVersions * s.config.Every)
		versions, err = s.versions.of(l.ID).get(ctx, age, func(ctx context.Context, _ []shared.Record) ([]shared.Record, error) {
			return snap.Records.Versions(ctx, l.ID)
		})
		l.Histories = histories(snap.Crawl, versions, field)
	}
	if err != nil {
		l.Trouble = err.Error()
	}
	return l
}

func (s *Server) examplesAge(found []example) time.Duration {
	if len(found) == 0 {
		return keepNoExamples * s.config.Every
	}
	return keepExamples * s.config.Every
}

// findExamples picks a few records. Those that have changed come first, because Each starts with history.
func findExamples(ctx context.Context, state State) ([]example, error) {
	var found []example
	enough := errors.New("enough")
	store := records.New(&peek{Store: state.Unmetered, pages: map[table.Name]int{}}, state.Crawl, state.Region)
	err := store.Each(ctx, records.Filter{History: true}, func(r shared.Record) error {
		declared := slices.Contains(state.Crawl.Types(), r.Type)
		if declared && !slices.ContainsFunc(found, func(e example) bool { return e.ID == r.ID }) {
			found = append(found, example{r.ID, newVersion(r).name(), recordLink(r.ID, "")})
		}
		if len(found) == maxExamples {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return found, err
}

// peek cuts scans short. Stopping at the first few records is not enough: on DynamoDB
// the tables hold every crawl, and a scan that finds none reads all of them.
type peek struct {
	table.Store
	pages map[table.Name]int
}

func (p *peek) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	items, next, err := p.Store.Scan(ctx, name, prefix, after)
	p.pages[name]++
	if p.pages[name] == peekPages || len(items) >= peekItems {
		next = table.Key{}
	}
	return items[:min(len(items), peekItems)], next, err
}
