package feed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
)

const (
	// A region's log has several stripes, because keys that only rise stay on one DynamoDB
	// partition. Merges share all but the last, which holds what CatchUp tells again.
	stripes      = 4
	retoldStripe = stripes - 1
	// A hint's name is its time in timeDigits of base 36, which sort as text, and then randomDigits.
	timeDigits, randomDigits = 9, 6
)

func newName(at stamp.Time) string { return timeKey(at) + table.NewID()[:randomDigits] }

// timeKey sorts before the names of all hints of that time or later.
func timeKey(at stamp.Time) string { return fmt.Sprintf("%0*s", timeDigits, base36(max(at, 0))) }

// timeOf returns the time in a name or a timeKey, or zero if it has none.
func timeOf(name string) stamp.Time {
	at, _ := strconv.ParseInt(name[:min(len(name), timeDigits)], 36, 64)
	return stamp.Time(at)
}

func base36(t stamp.Time) string { return strconv.FormatInt(int64(t), 36) }

// hint is an item of the log. It is billed by size, so its versions are spelled tightly.
type hint struct {
	At stamp.Time `json:"at"`
	// Shard is the sort key of its records.
	Shard string `json:"shard"`
	Types []run  `json:"types"`
	// Retold is set when the versions were stored already, under another hint or none.
	Retold bool `json:"retold,omitempty"`
}

// run holds the versions of one type.
type run struct {
	Type string `json:"type"`
	// Each is "AGE.GAP.ID": the milliseconds from the version to the hint, those from the
	// version before it if there is one, and the ID as the record's key spells it.
	Versions []string `json:"versions"`
}

// size counts the hint's versions.
func (h *hint) size() (n int) {
	for _, r := range h.Types {
		n += len(r.Versions)
	}
	return n
}

// Expiry implements table.Expiring.
func (h *hint) Expiry() int64 { return h.At.Add(hintLife).Std().Unix() }

func newHint(versions []records.Version, at stamp.Time, retold bool) hint {
	h := hint{At: at, Shard: versions[0].Key.SK, Retold: retold}
	for _, v := range versions {
		parts := strings.SplitN(v.Key.PK, "#", 3)
		i := slices.IndexFunc(h.Types, func(r run) bool { return r.Type == parts[1] })
		if i < 0 {
			i = len(h.Types)
			h.Types = append(h.Types, run{Type: parts[1]})
		}
		gap := ""
		if v.Before != 0 {
			gap = base36(v.At - v.Before)
		}
		h.Types[i].Versions = append(h.Types[i].Versions, base36(at-v.At)+"."+gap+"."+parts[2])
	}
	return h
}

// versionsOf returns what a hint announces.
func (f *Feed) versionsOf(row *table.Row[hint]) ([]records.Version, error) {
	var versions []records.Version
	for _, r := range row.Value.Types {
		for _, text := range r.Versions {
			ageText, rest, _ := strings.Cut(text, ".")
			gapText, id, complete := strings.Cut(rest, ".")
			age, ageErr := strconv.ParseInt(ageText, 36, 64)
			gap, gapErr := strconv.ParseInt(cmp.Or(gapText, "0"), 36, 64)
			if !complete || ageErr != nil || gapErr != nil {
				return nil, fmt.Errorf("item %s %s of the change feed is damaged; delete it from the history table", row.PK, row.SK)
			}
			v := records.Version{
				Key: table.Key{PK: table.Join(f.crawl.Name, r.Type) + "#" + id, SK: row.Value.Shard},
				At:  row.Value.At - stamp.Time(age),
			}
			if gapText != "" {
				v.Before = v.At - stamp.Time(gap)
			}
			if !row.Value.Retold {
				v.Hint = row.SK
			}
			versions = append(versions, v)
		}
	}
	return versions, nil
}

// list returns the first hints of a region's log whose names sort after a key, in order, and
// whether there may be more. It reads up to limit from each stripe.
func (f *Feed) list(ctx context.Context, region, after string, limit int) (rows []*table.Row[hint], more bool, err error) {
	// Beyond the last hint of a stripe that has more, the other stripes' hints would be out of order.
	end := ""
	for stripe := range stripes {
		found, err := f.hints.Range(ctx, table.Range{PK: f.partition(region, stripe), After: after, Limit: limit})
		if err != nil {
			return nil, false, fmt.Errorf("read the change feed: %w", err)
		}
		if len(found) == limit && (end == "" || found[limit-1].SK < end) {
			end = found[limit-1].SK
		}
		rows = append(rows, found...)
	}
	rows = slices.DeleteFunc(rows, func(row *table.Row[hint]) bool { return end != "" && row.SK > end })
	slices.SortFunc(rows, func(a, b *table.Row[hint]) int { return strings.Compare(a.SK, b.SK) })
	return rows, end != "", nil
}

// eachHint visits a region's hints whose names sort after a key, in order.
func (f *Feed) eachHint(ctx context.Context, region, after string, visit func(*table.Row[hint]) error) error {
	for {
		rows, more, err := f.list(ctx, region, after, bulkSize)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
			after = row.SK
		}
		if !more {
			return nil
		}
	}
}

// bulkSize is how many hints of a stripe eachHint holds at a time.
const bulkSize = 200

// named reads one hint, of either kind. The row does not exist if it was deleted.
func (f *Feed) named(ctx context.Context, region, name string) (*table.Row[hint], error) {
	rows, err := f.hints.Get(ctx, []table.Key{f.hintKey(region, name), {PK: f.partition(region, retoldStripe), SK: name}})
	if err != nil {
		return nil, fmt.Errorf("read the change feed: %w", err)
	}
	if rows[0].Exists() {
		return rows[0], nil
	}
	return rows[1], nil
}
