// Package wire assembles a crawl's stages, in the same way for every entry point.
package wire

import (
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/store"
	"trawl/internal/state"
)

// Claim returns the crawl's part in a claim stage.
func Claim(s *state.State) *claim.Crawl {
	return &claim.Crawl{Spec: s.Crawl, Shards: s.Shards, Control: s.Control, Meter: s.Meter}
}

// Store returns the crawl's store stage.
func Store(s *state.State, platform stage.Platform) *store.Stage {
	return &store.Stage{Platform: platform, Shards: s.Shards, Records: s.Records, Control: s.Control, Meter: s.Meter}
}
