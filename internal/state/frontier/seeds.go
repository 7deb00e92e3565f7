package frontier

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// digestCrawlFile works out, once, what the crawl file asks of the plan.
func (s *Shard) digestCrawlFile() {
	s.plan.once.Do(func() {
		for _, sitemap := range s.Spec.Sitemaps {
			s.plan.extra = append(s.plan.extra, Request{URL: sitemap, Kind: KindSitemap, Priority: SitemapPriority})
		}
		if s.Spec.AutoSitemaps {
			for _, u := range s.Scope.Origins() {
				s.plan.extra = append(s.plan.extra, Request{URL: u.Origin() + "/robots.txt", Kind: KindRobots, Priority: SitemapPriority})
			}
		}
		limits := s.crawl.Scope
		s.plan.settings = table.Digest(fmt.Sprint(limits.Hosts, limits.Include, limits.Exclude, limits.MaxDepth, limits.MaxPages, limits.AllowNetworks))
		for _, r := range s.crawl.Revisit {
			s.plan.settings = table.Digest(s.plan.settings, fmt.Sprint(r.Match, r.Every))
			if r.Adaptive() {
				s.plan.settings = table.Digest(s.plan.settings, r.Min.String())
			}
		}
		// A raised max_pages lets in the seeds that it had cut.
		hash := sha256.New()
		_, _ = fmt.Fprintln(hash, limits.MaxPages, s.plan.extra)
		// A list that can't be read gets another digest, so admitSeeds reads it too, and reports the failure.
		_ = s.Spec.Seeds.Each(func(seed crawl.Seed) {
			_, _ = fmt.Fprintln(hash, seed.URL, seed.Method, seed.Body, seed.Carry)
		})
		s.plan.seeds = table.Digest(string(hash.Sum(nil)))
		rules, _ := json.Marshal([]any{s.crawl.Rules, s.crawl.Follow}) // Plain data always encodes.
		s.plan.file = table.Digest(s.plan.settings, s.plan.seeds, string(rules))
	})
}

func (s *Shard) seedCount() int { return s.Spec.Seeds.Len() + len(s.plan.extra) }

// SeedRequest is the request that a seed stands for.
func SeedRequest(seed crawl.Seed) Request {
	r := Request{URL: seed.URL, Method: seed.Method, Body: seed.Body, ContentType: seed.ContentType, Carry: seed.Carry}
	if len(r.Carry) > 0 {
		r.Pass = PassAt(stamp.Now())
	}
	return r
}

// admitSeeds admits up to n more of the seeds, and then the sitemaps.
func (s *Shard) admitSeeds(ctx context.Context, p *plan, n int) error {
	for end, until := p.Admitted+n, stamp.Now().Add(stepTime); p.Admitted < end && stamp.Now() < until; {
		requests, err := s.seedRequests(p.Admitted, min(end, p.Admitted+admitSize))
		if err != nil {
			return err
		}
		cuts, err := s.Begin(LeaseRef{}).Admit(ctx, requests)
		if err != nil {
			return err
		}
		p.Admitted, p.Cut = p.Admitted+len(requests), p.Cut+len(cuts)
	}
	return nil
}

// seedRequests returns a stretch of the seeds, which the sitemaps follow.
func (s *Shard) seedRequests(from, to int) (requests []Request, err error) {
	seeds, err := s.Spec.Seeds.Slice(from, to)
	if err != nil {
		return nil, err
	}
	for _, seed := range seeds {
		request := SeedRequest(seed)
		request.Seed = true
		requests = append(requests, request)
	}
	for i := from + len(seeds); i < to; i++ {
		requests = append(requests, s.plan.extra[i-s.Spec.Seeds.Len()])
	}
	return requests, nil
}
