package lenient

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxExpanded bounds an expanded payload in bytes. One value may be referred to many times, so expanding can multiply its size.
const maxExpanded = 4 << 20

var (
	flatStart     = regexp.MustCompile(`^\s*\[\s*(?:\["(?:Shallow)?Reactive",\s*1\]|\{\s*"(?:data|state)":\s*1\s*[,}])`)
	functionStart = regexp.MustCompile(`^\s*window\.__NUXT__\s*=\s*\(?function\s*\(([\w$,\s]*)\)`)
)

// ExpandNuxt rewrites the state of a Nuxt page so that each value stands where it is used.
// Nuxt 3 writes a flat list in which objects refer to their members by index, and Nuxt 2 a
// function whose arguments are the repeated values. Any other script comes back as it is.
func ExpandNuxt(script string) string {
	if flatStart.MatchString(script[:min(len(script), lookahead)]) {
		value, _ := Strict(script)
		if list, ok := value.([]any); ok {
			bytesLeft := maxExpanded
			expanded, _ := json.Marshal(unflatten(list, json.Number("0"), map[int64]bool{}, &bytesLeft))
			return string(expanded)
		}
	}
	if strings.Contains(script[:min(len(script), lookahead)], "__NUXT__") {
		if head := functionStart.FindStringSubmatch(script); head != nil {
			return inlineArguments(script[len(head[0]):], strings.Split(head[1], ","))
		}
	}
	return script
}

// unflatten returns the value at an index. open holds the indexes that are being expanded, since values may refer to each other.
func unflatten(list []any, reference any, open map[int64]bool, bytesLeft *int) any {
	const bytesPerValue = 16
	digits, _ := reference.(json.Number)
	index, err := digits.Int64()
	*bytesLeft -= bytesPerValue
	if err != nil || index < 0 || index >= int64(len(list)) || open[index] || len(open) >= MaxNesting || *bytesLeft < 0 {
		return nil
	}
	open[index] = true
	defer delete(open, index)
	switch value := list[index].(type) {
	case string:
		*bytesLeft -= len(value)
	case json.Number:
		*bytesLeft -= len(value)
	case map[string]any:
		object := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			*bytesLeft -= len(key)
			object[key] = unflatten(list, value[key], open, bytesLeft)
		}
		return object
	case []any:
		// A list that starts with a name wraps a value: ["Ref", 4], ["Date", "2026-03-04"].
		if len(value) == 2 && isString(value[0]) {
			if isString(value[1]) {
				return value[1]
			}
			return unflatten(list, value[1], open, bytesLeft)
		}
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = unflatten(list, item, open, bytesLeft)
		}
		return items
	}
	return list[index]
}

func isString(value any) bool {
	_, ok := value.(string)
	return ok
}

// inlineArguments takes a function's body with the call after it, and returns the body with each parameter replaced by its argument.
func inlineArguments(text string, parameters []string) string {
	s := NewScanner(text)
	s.passBrackets()
	body := text[:s.pos]
	if s.peekPast(")") != '(' {
		return text
	}
	arguments := map[string]string{}
	for _, name := range parameters {
		start := min(s.pos+1, len(text))
		s.pos = start
		s.passCode()
		arguments[strings.TrimSpace(name)] = text[start:s.pos]
	}
	var out strings.Builder
	// The returned object is written as an assignment, the form in which scripts usually hold their data.
	arguments["return"] = ";state="
	s, copied := NewScanner(body), 0
	for previous := End; out.Len() < maxExpanded; {
		kind, name := s.Next()
		end := s.pos
		if kind == End {
			break
		}
		// A key, a property and a parameter whose members are being set keep their names.
		if value, ok := arguments[name]; ok && kind == Name && previous != '.' && (name == "return" || strings.IndexByte(",}];", s.peekPast("")) >= 0) {
			out.WriteString(body[copied:end-len(name)] + value)
			copied = end
		}
		previous = kind
	}
	return strings.TrimPrefix(strings.TrimSpace(out.String()+body[copied:]), "{")
}
