package frontier

import (
	"fmt"

	"trawl/internal/crawl/scope"
	"trawl/internal/web/weburl"
)

// Refusal is why the crawl file keeps a request out. The zero value lets it in.
type Refusal struct {
	Reason Reason
	Detail string
}

// Refusal checks a request against the crawl file as it is now, which may be
// narrower than when the request was queued.
func (s *Shard) Refusal(r *Request, u weburl.URL) Refusal {
	if r.Kind != KindPage {
		// A site may keep its sitemaps on any host; what they list is checked.
		return Refusal{}
	}
	standing := scope.Link
	if r.Seed && r.Hops == 0 {
		standing = scope.Seed
	} else if r.Seed {
		standing = scope.SeedRedirect
	}
	if detail := s.Scope.Refusal(u, standing); detail != "" {
		return Refusal{ReasonOutOfScope, detail}
	}
	if s.tooDeep(r) {
		return Refusal{ReasonMaxDepth, fmt.Sprintf("its depth of %d is over scope.max_depth", r.Depth)}
	}
	return Refusal{}
}
