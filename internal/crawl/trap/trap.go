// Package trap recognises, from a URL alone, the links that never run out.
package trap

import (
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

// The reasons that Check gives.
const (
	RepeatingPath = "repeating path"
	PathTooDeep   = "path too deep"
	GrowingQuery  = "growing query"
)

const (
	maxSegments = 30
	// maxSameName is how often one parameter may appear, as in a long list of filters.
	maxSameName = 30
	// maxNesting is how many URLs may be wrapped in each other, as in ?next=/login?next=...
	maxNesting = 3
	// A URL may not end in a piece of up to maxUnit bytes, written maxEchoes times.
	maxUnit, maxEchoes = 16, 20
)

// Check gives the reason why u looks like a link that deepens for ever, or "" if it does not.
func Check(u weburl.URL) (reason string) {
	var room [maxSegments + 1]string
	segments := split(room[:0], u.Path(), "/")
	switch {
	case len(segments) > maxSegments || strings.Count(u.Path(), "/") > 2*maxSegments:
		return PathTooDeep
	case repeats(segments) || echoes(u.Path()):
		return RepeatingPath
	case grows(u.Query()):
		return GrowingQuery
	default:
		return ""
	}
}

// split appends the pieces of s that are not empty, as many as there is room for.
func split(pieces []string, s string, separator string) []string {
	for piece := range strings.SplitSeq(s, separator) {
		if piece != "" && len(pieces) < cap(pieces) {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// repeats looks for a run of pieces that is more than twice as long as the number of distinct pieces in it. Broken relative links
// build such paths, as in /a/b/b/a/b, while /color/red/color/blue/color/green keeps bringing new pieces. Numbers repeat by chance,
// in dates and coordinates, so they may repeat more.
func repeats(pieces []string) bool {
	for start := 0; start+4 <= len(pieces); start++ {
		distinct, numeric := 0, true
		for i, piece := range pieces[start:] {
			if slices.Contains(pieces[start:start+i], piece) {
				numeric = numeric && isNumber(piece)
			} else {
				distinct++
			}
			limit := max(4, 2*distinct+1)
			if numeric {
				limit = max(6, 2*distinct+2)
			}
			if i+1 >= limit {
				return true
			}
		}
	}
	return false
}

// echoes reports whether s ends in one short text written many times over, as when a link appends to itself. A run of zeros is only
// padding.
func echoes(s string) bool {
	for unit := 1; unit <= maxUnit && unit*maxEchoes <= len(s); unit++ {
		if tail := s[len(s)-unit*maxEchoes:]; tail[unit:] == tail[:len(tail)-unit] {
			return strings.Trim(tail, "0") != ""
		}
	}
	return false
}

func grows(query string) bool {
	if query == "" {
		return false
	}
	if nested(query) || echoes(query) {
		return true
	}
	var room [128]string
	params := split(room[:0], query, "&")
	return repeats(params) || overused(params) || slices.ContainsFunc(params, holdsRepeatingPath)
}

// nested finds a URL that has been wrapped in another, or escaped, again and again.
func nested(query string) bool {
	queries := strings.Count(query, "?") + strings.Count(query, "%3F") + strings.Count(query, "253F")
	values := strings.Count(query, "=") + strings.Count(query, "3D")
	return min(queries, values) > maxNesting ||
		strings.Contains(query, "%25252525") || strings.Contains(query, "amp;amp;amp;") || strings.Contains(query, "amp%3Bamp%3Bamp%3B")
}

func overused(params []string) bool {
	if len(params) <= maxSameName {
		return false
	}
	uses := map[string]int{}
	for _, param := range params {
		name, _, _ := strings.Cut(param, "=")
		uses[name]++
		if uses[name] > maxSameName {
			return true
		}
	}
	return false
}

func holdsRepeatingPath(param string) bool {
	var room [maxSegments]string
	return repeats(split(room[:0], strings.ReplaceAll(param, "%2F", "/"), "/"))
}

func isNumber(s string) bool { return s != "" && strings.TrimLeft(s, "0123456789") == "" }
