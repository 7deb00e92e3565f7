package e2e

import (
	"fmt"
	"testing"
)

func TestTheJobsExampleTellsWhichVacancyWasTakenDown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const job = `{"id":%[1]d,"title":"Job %[1]d","location":"Berlin"}`
	for id := range 25 {
		s.handle(fmt.Sprint("/api/jobs/", id), reply(200, fmt.Sprintf(`{"id":%d,"description":"<p>Join <b>us</b></p>"}`, id), "Content-Type", "application/json"))
	}
	s.handle("/api/jobs", paged(25, "size", `{"jobs":%s}`, job))
	p := fromExample(t, "jobs.yaml", "https://jobs.example", s)
	p.run()
	equal(t, "descriptions", countBy(p.records(), "description"), map[string]int{"Join **us**": 25})

	gone := func() (found []record) {
		for _, r := range p.records() {
			if r.State == "gone" {
				found = append(found, r)
			}
		}
		return found
	}
	s.handle("/api/jobs", paged(24, "size", `{"jobs":%s}`, job))
	p.again().exits(0)
	equal(t, "gone after one pass", ids(gone()), nil)
	p.again().exits(0)
	equal(t, "gone after two", ids(gone()), []string{"24"})
	p.do("changes", "--when", `event == "gone"`, "--json").exits(0).prints(`"title":"Job 24"`)
}
