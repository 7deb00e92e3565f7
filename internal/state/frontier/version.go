package frontier

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
)

// Workers that share a shard may have different versions of its crawl file. If each
// applied its own, they would undo each other's walks and records for ever. So the plan
// names one version, the newest, and a worker with another stops and says so.

const (
	// A deployment does not know how old its own file is. So a run beside it confirms its
	// version now and then, and the deployment gives way until that has lapsed.
	confirmVersionEvery = 2 * time.Minute
	versionLapses       = 5 * time.Minute
)

// ErrOutdated refuses a worker whose crawl file has been superseded.
var ErrOutdated = errors.New("a newer version of the crawl file")

// fileVersion is the version of the crawl file that a shard follows.
type fileVersion struct {
	// Digest covers the seeds, scope, revisit periods and rules.
	Digest string `json:"digest"`
	// Edited is when it was saved, or when a deployment first ran it.
	Edited stamp.Time `json:"edited"`
	// Confirmed is when a run last had it. It is zero for a deployment's.
	Confirmed stamp.Time `json:"confirmed,omitempty"`
}

// adoptFile makes v this worker's version unless v is newer, and reports whether v changed.
func (s *Shard) adoptFile(v *fileVersion, step Step) (changed bool, err error) {
	s.digestCrawlFile()
	now, edited, deployed := stamp.Now(), step.Edited, step.Edited == 0
	switch {
	case v.Digest == s.plan.file:
		// Only a version that a run brought is confirmed, so that a new deployment need not wait for its own old one.
		if deployed || !step.Deployed || v.Confirmed == 0 || now < v.Confirmed.Add(confirmVersionEvery) {
			return false, nil
		}
		v.Confirmed = now
	case deployed && now < v.Confirmed.Add(versionLapses):
		return false, fmt.Errorf("shard %s waits for a `trawl run` that has %w; deploy that version, or stop the run", s, ErrOutdated)
	case deployed:
		*v = fileVersion{Digest: s.plan.file, Edited: now}
	case cmp.Or(cmp.Compare(v.Edited, edited), cmp.Compare(v.Digest, s.plan.file)) > 0:
		return false, fmt.Errorf("shard %s follows %w, from %s, and this one was saved at %s; use that version, or save this one again to replace it",
			s, ErrOutdated, v.Edited, edited)
	default:
		*v = fileVersion{Digest: s.plan.file, Edited: edited, Confirmed: now}
	}
	return true, nil
}
