package scaffold

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxNesting is how deep in an answer its items and its cursor are looked for, and maxFieldNesting how deep in an item its fields.
	maxNesting      = 5
	maxFieldNesting = 2
	// maxFields keeps a draft readable. Those nearest the item's top come first.
	maxFields = 30
)

var (
	// listName matches what APIs call their main list, and asideName the lists that they send beside it.
	listName  = regexp.MustCompile(`(?i)^(data|items|results?|hits|records|entries|edges|nodes|value|content|docs|rows|list|elements)$`)
	asideName = regexp.MustCompile(`(?i)^(_?links|included|facets|filters|aggregations|errors|warnings|meta|pagination|breadcrumbs)$`)
	// idNames match the names of an ID, the likeliest first.
	idNames    = []string{`^_?id$`, `^(node_|attributes_)?(id|uuid|guid|objectid)$`, `^(sku|key|number|code|slug|handle|isbn)$`, `id$`, `^(url|link|href|name)$`}
	plainName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notInField = regexp.MustCompile(`[^\pL\d]+`)
)

// place is a value in a JSON answer.
type place struct {
	// path is its JSONPath, and names are the members on the way to it.
	path  string
	names []string
	value any
}

func (p place) name() string {
	if len(p.names) == 0 {
		return ""
	}
	return p.names[len(p.names)-1]
}

// places lists a value and what its objects hold, the nearest first. It does not look inside lists.
func places(root any, depth int) []place {
	all := []place{{path: "$", value: root}}
	for i := 0; i < len(all); i++ {
		parent := all[i]
		object, _ := parent.value.(map[string]any)
		if len(parent.names) == depth {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			step := "." + name
			if !plainName.MatchString(name) {
				quoted, _ := json.Marshal(name) // A string always encodes.
				step = "[" + string(quoted) + "]"
			}
			all = append(all, place{parent.path + step, append(slices.Clone(parent.names), name), object[name]})
		}
	}
	return all
}

// findItems returns the list of objects that an answer is about. There is none if it is one thing, with an ID of its own.
func findItems(root any) (list place, items []any) {
	object, _ := root.(map[string]any)
	best := 0
	for _, p := range places(root, maxNesting) {
		entries, _ := p.value.([]any)
		if len(entries) == 0 || slices.ContainsFunc(p.names, asideName.MatchString) {
			continue
		}
		if _, isObject := entries[0].(map[string]any); !isObject {
			continue
		}
		score := min(len(entries), 1000)
		if listName.MatchString(p.name()) {
			score += 1000
		} else if object["id"] != nil {
			continue
		}
		if score > best {
			best, list, items = score, p, entries
		}
	}
	return list, items
}

// field is a value that the items have.
type field struct{ name, path string }

// findFields returns the items' texts, numbers and booleans, and the name of one that tells the items apart, if any does.
func findFields(items []any) (fields []field, id string) {
	var found []place
	values := map[string]map[string]bool{}
	for _, item := range items {
		for _, p := range places(item, maxFieldNesting)[1:] {
			switch p.value.(type) {
			case string, json.Number, bool:
				if values[p.path] == nil {
					values[p.path], found = map[string]bool{}, append(found, p)
				}
				values[p.path][fmt.Sprint(p.value)] = true
			}
		}
	}
	slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(len(a.names), len(b.names)) })
	taken := map[string]bool{}
	for _, p := range found {
		name := strings.Trim(notInField.ReplaceAllString(strings.Join(p.names, "_"), "_"), "_")
		if name != "" && len(name) < 64 && !taken[strings.ToLower(name)] {
			taken[strings.ToLower(name)], fields = true, append(fields, field{name, p.path})
		}
	}
	for _, pattern := range idNames {
		named := regexp.MustCompile("(?i)" + pattern)
		i := slices.IndexFunc(fields, func(f field) bool {
			return named.MatchString(f.name) && len(values[f.path]) == len(items) && !values[f.path][""]
		})
		if i >= 0 {
			first := fields[i]
			fields, id = slices.Insert(slices.Delete(fields, i, i+1), 0, first), first.name
			break
		}
	}
	return fields[:min(len(fields), maxFields)], id
}
