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

// find returns what the path selects, or nothing once ctx has ended. With spread, one array stands for its elements.
func (p *jsonPath) find(ctx context.Context, root any, spread bool) (found []any) {
	segments := p.segments
	if p.stoppable != "" {
		segments, _ = parseStoppable(ctx, p.stoppable) // compileJSONPath has tried it.
		defer func() {
			if reason := recover(); reason != nil && reason != (unwind{}) {
				panic(reason)
			}
		}()
	}
	found = appendSelected(ctx, nil, segments, root, root)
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

// appendSelected follows the segments from one value, depth first, so that only the results take memory.
// It stops at more results than any limit of a page allows.
func appendSelected(ctx context.Context, found []any, segments []*spec.Segment, current, root any) []any {
	switch {
	case len(found) > maxJSONValues || ctx.Err() != nil:
		return found
	case len(segments) == 0:
		return append(found, current)
	}
	for _, s := range segments[0].Selectors() {
		within := current
		if visitsMembers(s) {
			within = members(current)
		}
		for _, selected := range s.Select(within, root) {
			found = appendSelected(ctx, found, segments[1:], selected, root)
		}
	}
	if segments[0].IsDescendant() {
		for _, child := range members(current) {
			found = appendSelected(ctx, found, segments, child, root)
		}
	}
	return found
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
