package extract

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
)

// jsonPath runs the library's selectors itself, because the library visits an
// object's members in random order and records must not change from run to run.
type jsonPath struct{ segments []*spec.Segment }

func compileJSONPath(text string) (*jsonPath, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "["), strings.HasPrefix(text, "."):
		text = "$" + text
	case !strings.HasPrefix(text, "$"):
		text = "$." + text
	}
	path, err := jsonpath.Parse(text)
	if err != nil {
		return nil, err
	}
	return &jsonPath{path.Query().Segments()}, nil
}

// find returns what the path selects. With spread, one array stands for its elements.
func (p *jsonPath) find(root any, spread bool) []any {
	found := []any{root}
	for _, segment := range p.segments {
		var next []any
		for _, current := range found {
			next = applySegment(next, segment, current, root)
		}
		found = next
	}
	if len(found) == 1 && spread && !p.endsInWildcard() {
		if list, ok := found[0].([]any); ok {
			return list
		}
	}
	return found
}

// endsInWildcard reports whether the path already lists members. If "$.rows[*]" finds only
// one row and that is an array, it must stay whole, as it would beside a second row.
func (p *jsonPath) endsInWildcard() bool {
	return len(p.segments) > 0 && slices.ContainsFunc(p.segments[len(p.segments)-1].Selectors(), visitsMembers)
}

func visitsMembers(s spec.Selector) bool {
	switch s.(type) {
	case spec.WildcardSelector, *spec.FilterSelector:
		return true
	}
	return false
}

func applySegment(out []any, segment *spec.Segment, current, root any) []any {
	if len(out) > maxJSONValues {
		return out
	}
	for _, s := range segment.Selectors() {
		if visitsMembers(s) {
			out = append(out, s.Select(members(current), root)...)
		} else {
			out = append(out, s.Select(current, root)...)
		}
	}
	if segment.IsDescendant() {
		for _, child := range members(current) {
			out = applySegment(out, segment, child, root)
		}
	}
	return out
}

// members returns an array's elements, or an object's values by key, with whole numbers first and in their order.
func members(v any) []any {
	object, ok := v.(map[string]any)
	if !ok {
		list, _ := v.([]any)
		return list
	}
	rank := func(key string) int {
		if strings.Trim(key, "0123456789") == "" {
			return len(key)
		}
		return math.MaxInt32
	}
	values := make([]any, 0, len(object))
	for _, key := range slices.SortedFunc(maps.Keys(object), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }) {
		values = append(values, object[key])
	}
	return values
}
