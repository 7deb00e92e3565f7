package report

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

// Verdict is one way in which a crawl can be unwell. Its text is public: it is in
// `status --json`, and ends the name of an alarm.
type Verdict string

// The verdicts. Meaning describes each.
const (
	HalfDeleted    Verdict = "half-deleted"
	Blocked        Verdict = "blocked"
	HostFailing    Verdict = "host-failing"
	Doubted        Verdict = "doubted"
	NothingFetched Verdict = "nothing-fetched"
	NoRecords      Verdict = "no-records"
	ExpectMissed   Verdict = "expect-missed"
	IDCollision    Verdict = "id-collision"
	BudgetSpent    Verdict = "budget-spent"
	PageOverBudget Verdict = "page-over-budget"
	RevisitsBehind Verdict = "revisits-behind"
	OutputStuck    Verdict = "output-stuck"
	IntakeStuck    Verdict = "intake-stuck"
)

// Verdicts lists the verdicts that a crawl can get, the gravest first. On AWS each has an alarm.
// It leaves out OutputStuck, whose alarm watches the deliver function, and IntakeStuck, since no function reads a topic. Those two come last.
func Verdicts(c *crawl.Crawl) []Verdict {
	all := []Verdict{
		HalfDeleted, Blocked, HostFailing, Doubted, NothingFetched, NoRecords,
		ExpectMissed, IDCollision, BudgetSpent, PageOverBudget, RevisitsBehind,
	}
	return slices.DeleteFunc(all, func(v Verdict) bool {
		return v == ExpectMissed && !Expects(c) || v == RevisitsBehind && c.ShortestRevisit() == 0
	})
}

// Meaning says in a sentence what the verdict stands for.
func (v Verdict) Meaning() string {
	return map[Verdict]string{
		HalfDeleted:    "A delete has begun and not ended, and its shards are not crawled.",
		Blocked:        "A host refuses most of the crawl's requests.",
		HostFailing:    "A host is down, or most of its pages fail.",
		Doubted:        "Some answers are not the pages that were asked for, so their records are held as they were.",
		NothingFetched: "The crawl has run out of work without fetching a page.",
		NoRecords:      "A rule makes no record from any page.",
		ExpectMissed:   "A field is filled less often than the crawl file expects: a selector may be broken.",
		IDCollision:    "Different things get one ID and overwrite each other, or an edit has changed the IDs.",
		BudgetSpent:    "The crawl waits for its budget, which renews at 00:00 UTC.",
		PageOverBudget: "A page has more records than a whole day's budget can store.",
		RevisitsBehind: "Revisits are more than a period late.",
		OutputStuck:    "An output is failing or far behind, or has lately lost events.",
		IntakeStuck:    "The intake topic can't be read, or some of its messages were lately not admitted.",
	}[v]
}

// Metric is the verdict's name in CloudWatch, such as HostFailing.
func (v Verdict) Metric() string {
	var name string
	for word := range strings.SplitSeq(string(v), "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

// Health is what is wrong with a crawl, if anything.
type Health struct {
	OK bool `json:"ok"`
	// Findings are in the order of Verdicts. One verdict may have several.
	Findings []Finding `json:"findings"`
}

// Finding is a verdict, with the place, the cause and the way out in words.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
}

// Count returns how many findings have the verdict.
func (h Health) Count(v Verdict) (n int) {
	for _, f := range h.Findings {
		if f.Verdict == v {
			n++
		}
	}
	return n
}

// Summary is "ok", "not started", or the verdicts.
func (s *Status) Summary() string {
	var verdicts []string
	for _, finding := range s.Health.Findings {
		verdicts = append(verdicts, string(finding.Verdict))
	}
	if len(verdicts) == 0 && s.HostCount == 0 {
		return "not started"
	}
	return cmp.Or(strings.Join(slices.Compact(verdicts), ", "), "ok")
}

// WithFile puts the crawl file's path into the commands that a message suggests.
func WithFile(message string, c *crawl.Crawl) string {
	return strings.ReplaceAll(message, " FILE", " "+c.Path)
}
