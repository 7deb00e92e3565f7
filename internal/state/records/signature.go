package records

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
)

// Signature describes a rule as it was when it read a page. It holds a short digest of each
// part of the rule, so a rule that has since been moved or edited is recognised by the parts
// that stayed. It is empty in what version 0.1.0 wrote, which knew a rule by its position alone.
type Signature string

// part is a place in a Signature.
type part int

const (
	matchPart part = iota
	namesPart
	selectorsPart
	idPart
	// filePart is shared by the rules of one type in one version of the crawl file.
	filePart
	partCount
)

// partSize is 12 bits of digest. A part is compared among a few rules only, and is stored in every record.
const partSize = 2

func digestPart(texts ...string) string { return table.Digest(texts...)[:partSize] }

// digestRule returns the parts of a rule's signature that depend on no other rule.
func digestRule(r *crawl.Rule) string {
	var names []string
	selectors := []string{r.Preset, selectorText(r.Each), selectorText(r.GoneWhen)}
	for _, f := range r.Fields {
		names = append(names, f.Name)
		for i := range f.Sources {
			selectors = append(selectors, f.Name+" "+selectorText(&f.Sources[i]))
		}
	}
	slices.Sort(names)
	slices.Sort(selectors)
	match := ""
	if r.Match != nil {
		match = r.Match.String()
	}
	return digestPart(match) + digestPart(names...) + digestPart(selectors...) + digestPart(r.ID...)
}

// selectorText names its members one by one, so that a new member of crawl.Source changes no signature.
func selectorText(s *crawl.Source) string {
	if s == nil {
		return ""
	}
	return fmt.Sprintln(s.CSS, s.XPath, s.JSONLD, s.JSON, s.FromURL, s.Carry, s.Attr, s.Regex) + s.Header + s.Column + s.Expr + s.Value + string(s.From)
}

// part returns one digest, or nothing if the signature is empty.
func (s Signature) part(p part) string {
	if len(s) < int(partCount)*partSize {
		return ""
	}
	return string(s[p*partSize:][:partSize])
}

func (s Signature) shares(other Signature, p part) bool { return s.part(p) == other.part(p) }

// likeness is zero for rules that have nothing in common. Selectors count most, since two
// rules of one type often share the rest.
func (s Signature) likeness(other Signature) int {
	score := 0
	for p, weight := range [...]int{matchPart: 8, namesPart: 4, selectorsPart: 16} {
		if s.shares(other, part(p)) {
			score += weight
		}
	}
	return score
}

// pair gives each of n earlier rules the present rule that it scores highest with, and
// no present rule to two of them. One that scores zero with all that are left gets nil.
func pair(n int, rules []*rule, score func(i int, r *rule) int) []*rule {
	type candidate struct {
		earlier, score int
		rule           *rule
	}
	var candidates []candidate
	for i := range n {
		for _, r := range rules {
			if points := score(i, r); points > 0 {
				candidates = append(candidates, candidate{i, points, r})
			}
		}
	}
	// In a tie the later rule is the safer guess: no other rule then overwrites what it gave.
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(b.score-a.score, b.rule.place-a.rule.place) })
	paired := make([]*rule, n)
	for _, c := range candidates {
		if paired[c.earlier] == nil && !slices.Contains(paired, c.rule) {
			paired[c.earlier] = c.rule
		}
	}
	return paired
}

// TallyName is the name under which pages count the items of the rule with this index.
func (s *Store) TallyName(index int) string {
	return s.RuleName(index) + "@" + string(s.rules[index].signature)
}

// Tallied is the present rule that counts under some TallyName belong to.
type Tallied struct {
	// Rule is an index into the crawl's rules.
	Rule int
	// OtherID is set when the rule had another id then.
	OtherID bool
}

// TalliedRules finds the present rule for each TallyName of any version of the crawl
// file. It leaves out the names of rules that were removed.
func (s *Store) TalliedRules(names []string) map[string]Tallied {
	type version struct{ recordType, file string }
	byVersion := map[version][]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		ruleName, signature := splitTallyName(name)
		recordType, _, _ := strings.Cut(ruleName, "#")
		v := version{recordType, signature.part(filePart)}
		byVersion[v] = append(byVersion[v], name)
	}
	tallied := map[string]Tallied{}
	for v, names := range byVersion {
		paired := pair(len(names), s.ofType[v.recordType], func(i int, r *rule) int {
			ruleName, signature := splitTallyName(names[i])
			score := signature.likeness(r.signature)
			if ruleName == s.RuleName(r.index) && (score > 0 || signature == "") {
				score++
			}
			return score
		})
		for i, r := range paired {
			if _, signature := splitTallyName(names[i]); r != nil {
				tallied[names[i]] = Tallied{Rule: r.index, OtherID: signature != "" && !signature.shares(r.signature, idPart)}
			}
		}
	}
	return tallied
}

func splitTallyName(name string) (ruleName string, signature Signature) {
	ruleName, rest, _ := strings.Cut(name, "@")
	return ruleName, Signature(rest)
}
