package compat

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// openLocal gives today's site, and a release's state folder of this age.
func openLocal(t *testing.T, release string, age time.Duration) (*project, []output) {
	p, fixture := newProject(t, today), filepath.Join(release, "local")
	must(t, os.CopyFS(p.path(".trawl"), os.DirFS(filepath.Join(fixture, "state"))))
	s := aged(t, fixture, age)
	s.stateFolder(t, p.path(".trawl"))
	return p, p.outputs(fixture, s)
}

func TestStateFolderShowsWhatTheReleaseShowed(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, 0)
		p.site.publish(secondDay)
		p.checkOutputs(outputs)
	})
}

func TestStateFolderResumesWithOnlyWhatIsDue(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, 0)
		p.both("run")
		p.checkHistory("after a run", p.releasedHistory(outputs), todaysChanges().only("A6 us", "A6 de"))
		if visits := p.site.takeVisits(); len(visits) != 2 {
			t.Errorf("the site had %v, want only the added URL from each geo", visits)
		}
	})
}

func TestStateFolderGainsNoVersionFromAnUnchangedSite(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, 0)
		p.site.publish(secondDay)
		p.both("recrawl")
		p.both("run")
		p.checkHistory("after a recrawl", p.releasedHistory(outputs), todaysChanges().only("A6 us", "A6 de"))
	})
}

func TestStateFolderIsRevisitedTheNextDay(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, nextDay)
		p.both("run")
		p.checkHistory("after the revisits", p.releasedHistory(outputs), todaysChanges())
		p.checkVisits(p.site.takeVisits(), 0, "us /p/A3", "de /p/A3", "us /deep/1", "us /lamp/L1")
		p.checkFinished()

		revisited := p.history()
		p.both("recrawl")
		p.both("run")
		p.checkHistory("after a recrawl", revisited, nil)
		p.checkFinished()
	})
}

func TestStateFolderIsRevisitedMonthsLater(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, twoMonths)
		p.both("run")
		p.checkHistory("after the revisits", p.releasedHistory(outputs), todaysChanges())
		p.checkVisits(p.site.takeVisits(), 1)
		p.checkFinished()
	})
}

func TestArchiveInTheStateFolderIsReextracted(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		p, outputs := openLocal(t, release, 0)
		p.checkReextract(p.releasedHistory(outputs))
	})
}
