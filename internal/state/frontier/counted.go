package frontier

import (
	"bytes"
	"context"
	"strings"

	"trawl/internal/port/table"
)

// countedStep is how many URLs one call of Counted reads.
const countedStep = 1000

// Counted finds the pages behind one figure of a lane's Counts, such as the group Failed and the name "HTTP 404". It looks at
// some of the URLs after a sort key, and returns where to go on. The empty key starts and ends the lane.
func (s *Shard) Counted(ctx context.Context, host, group, name, after string) (found []*table.Row[Page], next string, err error) {
	items, err := s.store.Range(ctx, table.Frontier, table.Range{PK: s.partition(host), Prefix: pagePrefix, After: after, Limit: countedStep})
	if err != nil {
		return nil, "", err
	}
	clue := plainStart(strings.TrimPrefix(name, SitemapPrefix))
	for _, item := range items {
		// Most pages are well, and decoding them all would take several times as long.
		if !bytes.Contains(item.Body, clue) {
			continue
		}
		row, err := table.Decode[Page](item)
		if err != nil {
			return nil, "", err
		}
		var counts Counts
		counts.count(&row.Value, 1)
		if counts[group+":"+name] > 0 {
			found = append(found, row)
		}
	}
	if len(items) == countedStep {
		next = items[countedStep-1].SK
	}
	return found, next, nil
}

// plainStart returns the text up to its first character that JSON may spell in another way.
func plainStart(text string) []byte {
	end := strings.IndexFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&`, r) })
	if end < 0 {
		return []byte(text)
	}
	return []byte(text[:end])
}
