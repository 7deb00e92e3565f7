package feed

import (
	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

// FromNow is the place before every change that is announced from now on. Unlike At(now) it
// leaves out those of the last moment, whose hints are dated ahead. On AWS it allows for a writer's slower clock.
func (f *Feed) FromNow() Cursor {
	if f.region != regions.Local {
		return At(stamp.Now().Add(firstLead - awsSkew))
	}
	return At(stamp.Now().Add(firstLead))
}
