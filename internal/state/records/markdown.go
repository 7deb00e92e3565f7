package records

import (
	"regexp"
	"strings"
)

var (
	// tableRule matches the line under a Markdown table's header, which may be in a list or a quote.
	tableRule   = regexp.MustCompile(`(?m)^[ >]*\|(?::?-+:?\|)+$`)
	dashes      = regexp.MustCompile(`-+`)
	cellPadding = regexp.MustCompile(` +\|`)
)

// withoutTablePadding removes what only aligns the columns of Markdown tables, in a decoded text or list.
// The first release padded each cell to its column's width. A table that has only lost that padding has not changed.
func withoutTablePadding(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = withoutTablePadding(v[i])
		}
	case string:
		if strings.Contains(v, "|") && tableRule.MatchString(v) {
			v = tableRule.ReplaceAllStringFunc(v, func(rule string) string { return dashes.ReplaceAllString(rule, "-") })
			return cellPadding.ReplaceAllString(v, " |")
		}
	}
	return value
}
