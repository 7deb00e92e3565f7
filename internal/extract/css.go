package extract

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

// scopeMark is the attribute that stands in for :scope, which cascadia lacks. No page can spell it.
const scopeMark = "trawl scope"

var (
	leadingCombinator = regexp.MustCompile(`^(?::scope)?\s*([>+~])`)
	// simpleSelector captures the tag and the first class of a plain selector's last part.
	simpleSelector = regexp.MustCompile(`^(?:[\w\s.#>+~*-]*[\s>+~])?([a-z][a-z0-9]*)?(?:\.([\w-]+))?(?:[.#][\w-]+)*$`)
	scrapyElement  = regexp.MustCompile(`::(?:text|attr\()`)
	relativeHas    = regexp.MustCompile(`:has\(\s*[>+~]`)
	// selectorPart matches what respell changes, and the strings and escapes that it must not.
	selectorPart = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|:(?:is|where)\(|:has\(\s*>\s*(?:[\w.#*:-]|\[[^\]]*\])+\s*\)|[()]`)
)

type selector struct {
	matcher cascadia.Matcher
	// tag and class, where known, rule most elements out more cheaply than the matcher does.
	tag, class string
	// scoped is set when it names the item; sideways when it goes on to the item's siblings.
	scoped, sideways bool
}

func compileSelector(text string) (*selector, error) {
	s := &selector{}
	text = strings.TrimSpace(text)
	if m := leadingCombinator.FindStringSubmatch(text); m != nil {
		text, s.sideways = ":scope "+text[len(m[0])-1:], m[1] != ">"
	}
	if m := simpleSelector.FindStringSubmatch(text); m != nil {
		s.tag, s.class = m[1], m[2]
	}
	s.scoped = strings.Contains(text, ":scope")
	group, err := cascadia.ParseGroup(strings.ReplaceAll(respell(text), ":scope", `[trawl\ scope]`))
	switch {
	case err != nil && scrapyElement.MatchString(text):
		return nil, errors.New("leave out ::text, which is the default, and write attr: NAME in place of ::attr(NAME)")
	case err != nil && relativeHas.MatchString(text):
		return nil, errors.New(":has() takes a descendant or one child, as in :has(> b); for more, use xpath, as in //dt[following-sibling::dd]")
	case err != nil:
		return nil, err
	case len(group) == 1:
		s.matcher = group[0]
	default:
		s.matcher = group
	}
	return s, nil
}

// respell writes :is, :where and :has(> child) in terms that cascadia has.
func respell(text string) string {
	var closers []string
	return selectorPart.ReplaceAllStringFunc(text, func(part string) string {
		switch {
		case part == "(":
			closers = append(closers, ")")
		case part == ":is(" || part == ":where(":
			part, closers = ":not(:not(", append(closers, "))")
		case part == ")" && len(closers) > 0:
			part, closers = closers[len(closers)-1], closers[:len(closers)-1]
		case strings.HasPrefix(part, ":has("):
			_, child, _ := strings.Cut(part, ">")
			part = ":haschild(" + strings.TrimSpace(child)
		}
		return part
	})
}

// matches yields the matching elements inside an item. The item itself comes
// first if selfFirst is set, and otherwise only when nothing inside it matches.
func (s *selector) matches(item *html.Node, selfFirst bool) iter.Seq[value] {
	if s.scoped {
		return slices.Values(s.scopedMatches(item))
	}
	return func(yield func(value) bool) {
		self := item.Type == html.ElementNode && s.matcher.Match(item)
		if self && selfFirst && !yield(element(item)) {
			return
		}
		for n := item.FirstChild; n != nil; n = tree.Next(n, item, true) {
			if n.Type == html.ElementNode && (s.tag == "" || n.Data == s.tag) && s.mayHaveClass(n) && s.matcher.Match(n) {
				self = false
				if !yield(element(n)) {
					return
				}
			}
		}
		if self && !selfFirst {
			yield(element(item))
		}
	}
}

func (s *selector) mayHaveClass(n *html.Node) bool {
	for i := range n.Attr {
		if n.Attr[i].Key == "class" {
			return strings.Contains(n.Attr[i].Val, s.class)
		}
	}
	return s.class == ""
}

// scopedMatches marks the item while it looks. Sideways, it stops at the first sibling with a match.
func (s *selector) scopedMatches(item *html.Node) []value {
	unmarked := item.Attr
	item.Attr = append(slices.Clip(unmarked), html.Attribute{Key: scopeMark})
	defer func() { item.Attr = unmarked }()
	var found []value
	for within := item; within != nil && found == nil; within = within.NextSibling {
		for n := within; n != nil; n = tree.Next(n, within, true) {
			if n.Type == html.ElementNode && s.matcher.Match(n) {
				found = append(found, element(n))
			}
		}
		if !s.sideways {
			break
		}
	}
	return found
}
