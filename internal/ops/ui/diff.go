package ui

import (
	"context"
	"slices"
	"strconv"

	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
	"trawl/shared"
)

// diffView compares a version with the one before it, as `trawl diff` does.
type diffView struct {
	Label        label
	From, To     int
	FromAt, ToAt stamp.Time
	// Remark is "gone", "back" or nothing.
	Remark     string
	Difference difference
}

func diffLink(v version) string {
	return linkTo("diff", "id", v.ID, "type", v.Type, "geo", v.Geo, "pool", v.Pool, "to", strconv.Itoa(v.Version)).String()
}

func readDiff(ctx context.Context, r *request, _ *content) (*content, error) {
	versions, err := lookUp(ctx, r)
	if err != nil {
		return nil, err
	}
	versions = slices.DeleteFunc(versions, func(v shared.Record) bool {
		return v.Type != r.get("type") || v.Geo != r.get("geo") || v.Pool != r.get("pool")
	})
	at := slices.IndexFunc(versions, func(v shared.Record) bool { return strconv.Itoa(v.Version) == r.get("to") })
	if at < 1 {
		return nil, refuse("version %q of %q is not kept together with the one before it; history.keep says how long they are", r.get("to"), r.get("id"))
	}
	before, after := newVersion(versions[at-1]), newVersion(versions[at])
	v := &diffView{
		Label: after.label(r.Crawl), From: before.Version, To: after.Version, FromAt: before.from, ToAt: after.from,
		Remark:     changes.StateChange(before.Record, after.Record),
		Difference: newDifference(r.Crawl, after, records.Differences(before.fields, after.fields), inFull()),
	}
	// This is as whole as the page gets.
	v.Difference.Whole = ""
	return &content{title: v.Label.Name, data: v}, nil
}
