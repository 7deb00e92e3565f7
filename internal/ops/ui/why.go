package ui

import (
	"cmp"
	"context"
	"strings"

	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/report"
)

// whyView is what `trawl why` says of a URL.
type whyView struct {
	URL    string
	Shards []explained
	// AllGeos is the same view without its geo. It is empty if there is no other.
	AllGeos, CSV string
}

type explained struct {
	Title string
	Lines []whyLine
}

type whyLine struct{ Label, Text, Link string }

func explanations(ctx context.Context, r *request) (all []report.Explanation, err error) {
	u, err := seedfile.ParseURL(r.get("url"))
	if err != nil {
		return nil, refusal{err}
	}
	for _, shard := range r.Shards {
		if cmp.Or(r.get("geo"), shard.Spec.Geo) != shard.Spec.Geo {
			continue
		}
		found, err := report.Why(ctx, shard, u)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, refuse("the crawl has no geo %q", r.get("geo"))
	}
	return all, nil
}

func readWhy(ctx context.Context, r *request, _ *content) (*content, error) {
	all, err := explanations(ctx, r)
	if err != nil {
		return nil, err
	}
	v := &whyView{URL: all[0].URL, CSV: r.link().csv()}
	if r.get("geo") != "" && len(r.Shards) > 1 {
		v.AllGeos = r.link().with("geo", "").String()
	}
	for i := range all {
		e := &all[i]
		shard := explained{Title: strings.TrimSpace(e.Method + " in " + shardName(e.Geo, e.Pool))}
		for _, line := range e.Lines() {
			shown := whyLine{Label: line.Label, Text: line.Text}
			if line.IsURL {
				shown.Link = linkTo("why", "url", line.Text, "geo", e.Geo).String()
			} else if line.Label == "records" {
				shown.Link = linkTo("records", "q", e.URL, "geo", e.Geo).String()
			}
			shard.Lines = append(shard.Lines, shown)
		}
		v.Shards = append(v.Shards, shard)
	}
	return &content{title: v.URL, data: v}, nil
}

func whyCSV(ctx context.Context, r *request, out *download) error {
	all, err := explanations(ctx, r)
	if err != nil {
		return err
	}
	rows := out.table("url", "geo", "pool", "fact", "value")
	for i := range all {
		e := &all[i]
		for _, line := range e.Lines() {
			if err := rows.Write([]string{e.URL, e.Geo, e.Pool, strings.TrimSpace(line.Label), line.Text}); err != nil {
				return err
			}
		}
	}
	return nil
}
