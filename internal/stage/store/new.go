package store

import (
	"trawl/internal/stage"
	"trawl/internal/state"
)

// New returns the store stage of a crawl.
func New(s *state.State, platform stage.Platform) *Stage {
	return &Stage{Platform: platform, Shards: s.Shards, Records: s.Records, Control: s.Control, Meter: s.Meter}
}
