package extract

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"
)

// jsonPath runs the library's selectors itself, because the library visits an object's
// members in random order, which would change records from run to run, and cannot be stopped.
type jsonPath struct {
	segments []*spec.Segment
	// stoppable is set for a path with a filter. It is the path's text with calls of stop() added; see withStops.
	stoppable string
}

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
	p := &jsonPath{segments: path.Query().Segments()}
	if strings.Contains(text, "?") {
		p.stoppable = withStops(text)
		_, err = parseStoppable(context.Background(), p.stoppable)
	}
	return p, err
}

// loopStart matches where a path starts a filter or a descent, and the strings that must not be taken for either.
var loopStart = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\?|\.\.(?:\[|\*|(?:\w|[^\x00-\x7f])+)`)

// withStops makes each filter and each descent call stop(), which selects nothing. A filter's own queries
// run inside the library, and a function is the only code of ours that it calls there.
func withStops(text string) string {
	return loopStart.ReplaceAllStringFunc(text, func(part string) string {
		name, isDescent := strings.CutPrefix(part, "..")
		switch {
		case part == "?":
			return "?stop() || "
		case !isDescent:
			return part
		case name == "[":
			return "..[?stop(),"
		case name == "*":
			return "..[?stop(),*]"
		}
		return "..[?stop(),'" + name + "']"
	})
}

// unwind is the panic with which stop() gets out of the library.
type unwind struct{}

func parseStoppable(ctx context.Context, text string) ([]*spec.Segment, error) {
	functions := registry.New()
	err := functions.Register("stop", spec.FuncLogical, func([]spec.FuncExprArg) error { return nil }, func([]spec.PathValue) spec.PathValue {
		if ctx.Err() != nil {
			panic(unwind{})
		}
		return spec.LogicalFalse
	})
	if err != nil {
		return nil, err
	}
	path, err := jsonpath.NewParser(jsonpath.WithRegistry(functions)).Parse(text)
	if err != nil {
		return nil, err
	}
	return path.Query().Segments(), nil
}

// find yields what the path selects, until ctx ends or yield returns false. With spread, one array stands for its
// elements. A value's holder is the nearest object around it, unless that object serves as a list.
func (p *jsonPath) find(ctx context.Context, root any, spread bool, yield func(selected, holder any) bool) {
	segments := p.segments
	if p.stoppable != "" {
		segments, _ = parseStoppable(ctx, p.stoppable) // compileJSONPath has tried it.
		defer func() {
			if reason := recover(); reason != nil && reason != (unwind{}) {
				panic(reason)
			}
		}()
	}
	if !spread || p.endsInWildcard() {
		pathWalk{ctx, root, yield}.follow(segments, root, nil)
		return
	}
	// The first result waits until it is known whether it is the only one.
	var first, firstHolder any
	results := 0
	whole := pathWalk{ctx, root, func(selected, holder any) bool {
		results++
		if results == 1 {
			first, firstHolder = selected, holder
			return true
		}
		return (results > 2 || yield(first, firstHolder)) && yield(selected, holder)
	}}.follow(segments, root, nil)
	switch {
	case !whole || results != 1:
	case isList(first):
		for element := range eachMember(first) {
			if !yield(element, firstHolder) {
				return
			}
		}
	default:
		yield(first, firstHolder)
	}
}

// startsWithMembers reports whether the path takes its root for a list.
func (p *jsonPath) startsWithMembers() bool {
	return len(p.segments) > 0 && !p.segments[0].IsDescendant() && slices.ContainsFunc(p.segments[0].Selectors(), visitsMembers)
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

// pathWalk follows a path depth first, so that it holds no results.
type pathWalk struct {
	ctx   context.Context
	root  any
	yield func(selected, holder any) bool
}

// follow applies segments to one value. It returns false once the walk is to stop.
func (w pathWalk) follow(segments []*spec.Segment, current, holder any) bool {
	switch {
	case w.ctx.Err() != nil:
		return false
	case len(segments) == 0:
		return w.yield(current, holder)
	}
	nearest := holder
	if _, isObject := current.(map[string]any); isObject {
		nearest = current
	}
	for _, s := range segments[0].Selectors() {
		within, around := current, nearest
		if list, isLong := current.(*longList); isLong {
			if !w.followLong(segments[1:], s, list, holder) {
				return false
			}
			continue
		}
		if visitsMembers(s) {
			within, around = members(current), holder
		}
		for _, selected := range s.Select(within, w.root) {
			if !w.follow(segments[1:], selected, around) {
				return false
			}
		}
	}
	return !segments[0].IsDescendant() || w.descend(segments, current, nearest)
}

func (w pathWalk) descend(segments []*spec.Segment, current, holder any) bool {
	for child := range eachMember(current) {
		if !w.follow(segments, child, holder) {
			return false
		}
	}
	return true
}

// followLong applies one selector to a long list, and the rest of the path to what that selects.
func (w pathWalk) followLong(rest []*spec.Segment, s spec.Selector, list *longList, holder any) bool {
	if _, isName := s.(spec.Name); isName {
		return true
	}
	if visitsMembers(s) {
		for element := range eachMember(list) {
			if len(s.Select([]any{element}, w.root)) > 0 && !w.follow(rest, element, holder) {
				return false
			}
		}
		return true
	}
	// An index or a slice picks among the positions.
	positions := make([]any, len(list.elements))
	for i := range positions {
		positions[i] = i
	}
	for _, position := range s.Select(positions, w.root) {
		if !w.follow(rest, list.at(position.(int)), holder) {
			return false
		}
	}
	return true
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
