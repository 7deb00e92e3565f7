package e2e

import (
	"os"
	"strings"
	"testing"
)

// On a deep page, endlessRule would take years.
const endlessRule = "records: [{type: thing, fields: {b: {json: '$..a..a..a..a..a..a..b'}}}]"

func deepSite(t *testing.T) *site {
	s := newSite(t)
	s.handle("/deep", reply(200, strings.Repeat(`{"a":`, 900)+"1"+strings.Repeat("}", 900), "Content-Type", "application/json"))
	return s
}

func TestEndlessExtractionHoldsUpNeitherOtherHostsNorCtrlC(t *testing.T) {
	t.Parallel()
	slow, other := deepSite(t), newSite(t)
	other.tree(20)
	p := newProject(t, "seeds: ['%s/deep', '%s/p/0']\n%s", slow.URL, other.URL, endlessRule)
	running := p.start("run")
	eventually(t, "the other host to be done", func() bool { return len(slow.asked("/deep")) > 0 && other.served() >= 20 })
	running.signal(os.Interrupt)
	equal(t, "the interrupted page", p.why(slow.URL+"/deep").State, "pending")
}

func TestEndlessExtractionFailsItsPageAndNamesTheRule(t *testing.T) {
	t.Parallel()
	s := deepSite(t)
	p := newProject(t, "seeds: ['%s/deep']\n%s", s.URL, endlessRule)
	p.do("run").exits(1)
	p.do("why", s.URL+"/deep").prints("failed", "time limit", "records rule 1 (thing)", "$..a..a")
}
