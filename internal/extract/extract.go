package extract

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"

	"trawl/internal/crawl"
	"trawl/internal/extract/tree"
)

// Extractor applies one crawl's rules to pages. It is safe for concurrent use.
type Extractor struct {
	rules []*rule
	// follow is nil to follow every link.
	follow []*follow
	// agents are the names by which robots directives address us.
	agents []string
	// manySites is set when the products of two shops could share an ID.
	manySites bool
	// logsIn is set when a pool logs in, so that logout links must be marked.
	logsIn   bool
	markdown *converter.Converter
	// builders holds *tree.Builder. Tests set it to nil, to compare its trees with those of tree.HTML.
	builders *sync.Pool
	// conditions holds the *source of each crawl.Condition that Satisfies has seen.
	conditions sync.Map
}

// New compiles a crawl's rules.
func New(c *crawl.Crawl) (*Extractor, error) {
	e := &Extractor{
		agents:    agentNames(c.UserAgent),
		manySites: reachesManySites(c),
		markdown:  newMarkdownConverter(),
		builders:  &sync.Pool{New: func() any { return new(tree.Builder) }},
	}
	for _, pool := range c.Pools {
		e.logsIn = e.logsIn || pool.Members()
	}
	for i, r := range c.Rules {
		compiled, err := compileRule(i, r)
		if err != nil {
			return nil, fmt.Errorf("records rule %d (%s): %w", i+1, r.Type, err)
		}
		e.rules = append(e.rules, compiled)
	}
	if len(c.Rules) == 0 {
		e.rules = []*rule{pageRule()}
	}
	if c.Follow != nil {
		e.follow = make([]*follow, len(c.Follow))
	}
	for i, f := range c.Follow {
		var err error
		e.follow[i], err = compileFollow(f)
		if err != nil {
			return nil, fmt.Errorf("follow rule %d: %w", i+1, err)
		}
	}
	for name, pool := range c.Pools {
		if pool.LoggedOut == nil {
			continue
		}
		if err := Check(*pool.LoggedOut); err != nil {
			return nil, fmt.Errorf("logged_out of pool %s: %w", name, err)
		}
	}
	return e, nil
}

// Extract returns what a page yields. The error is a *LimitError, or says that
// the JSON which a rule needs is damaged; the page then yields nothing.
func (e *Extractor) Extract(p Response) (Result, error) {
	return withDocument(e, p, (*document).result)
}

func (d *document) result() Result {
	var result Result
	for _, r := range d.extractor.rules {
		if r.Match.Matches(d.URL.Target()) {
			records, outcome := d.apply(r)
			result.Records, result.Rules = append(result.Records, records...), append(result.Rules, outcome)
		}
	}
	result.Links, result.Refresh = d.links(), d.refresh()
	result.LongLinks = d.longLinks
	return result
}

// Satisfies reports whether a condition holds on a page. It does not on a page that cannot be read.
func (e *Extractor) Satisfies(cond crawl.Condition, p Response) bool {
	compiled, ok := e.conditions.Load(cond)
	if !ok {
		s, err := compile(cond)
		if err != nil {
			return false
		}
		compiled, _ = e.conditions.LoadOrStore(cond, s)
	}
	holds, _ := withDocument(e, p, func(d *document) bool { return d.holds(compiled.(*source), value{}) })
	return holds
}

// Wants reports whether a body of this type can yield anything. If not, it need not be downloaded.
func (e *Extractor) Wants(contentType string) bool {
	return declaredFormat(contentType) != formatBinary
}

// agentNames returns the names in a User-Agent, in lower case: "acme" is among
// them for both "Acme/1.0" and "Mozilla/5.0 (compatible; Acme/1.0)".
func agentNames(userAgent string) []string {
	names := []string{"robots", "*"}
	for _, word := range strings.FieldsFunc(cmp.Or(userAgent, "trawl"), func(r rune) bool { return strings.ContainsRune(" ;,()", r) }) {
		if name, _, _ := strings.Cut(word, "/"); name != "" {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}
