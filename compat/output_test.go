package compat

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// output is what a release printed for one command.
type output struct {
	Args  []string `json:"args"`
	Lines []any    `json:"lines"`
	// TypesOnly is set where the values depend on the clock or on prices.
	TypesOnly bool `json:"types_only,omitempty"`
}

// status is the part of `trawl status --json` that the tests act on.
type status struct {
	Pages struct {
		Pending, Done, Failed, Skipped, Overdue int
		InFlight                                int `json:"in_flight"`
	}
	Retries map[string]int
}

func (p *project) outputs(fixture string, s shift) []output {
	return decode[output](p.t, s.text(read(p.t, filepath.Join(fixture, "outputs.jsonl"))))
}

// checkOutputs repeats the release's commands. They must print all that it did, and may print more keys.
func (p *project) checkOutputs(outputs []output) {
	p.t.Helper()
	for _, released := range outputs {
		lines := decode[any](p.t, p.trawl(released.Args...))
		for _, loss := range losses("", promised(released.Args[0], released.Lines), promised(released.Args[0], lines), released.TypesOnly) {
			p.t.Errorf("trawl %s: %s", strings.Join(released.Args, " "), loss)
		}
	}
}

// checkTypes requires a command's JSON to have the keys of an example, with the same types.
func (p *project) checkTypes(example string, args ...string) {
	p.t.Helper()
	p.checkOutputs([]output{{Args: args, Lines: decode[any](p.t, example), TypesOnly: true}})
}

// promised takes out of a command's lines what no program may rely on.
func promised(command string, lines []any) []any {
	switch command {
	case "export":
		// The order of the lines depends on the backend.
		key := func(line any) string {
			object, _ := line.(map[string]any)
			return fmt.Sprintf("%v %v %v %v", object["id"], object["geo"], object["version"], object["url"])
		}
		slices.SortFunc(lines, func(a, b any) int { return strings.Compare(key(a), key(b)) })
	case "status":
		// A repair by fda9c9b takes the counter "$pages" for a host, and status may stop showing it.
		object := lines[0].(map[string]any)
		hosts, _ := object["hosts"].([]any)
		if i := slices.IndexFunc(hosts, func(host any) bool { return host.(map[string]any)["host"] == "$pages" }); i >= 0 {
			object["hosts"] = slices.Delete(hosts, i, i+1)
			object["host_count"] = json.Number(strconv.Itoa(len(hosts) - 1))
		}
	}
	return lines
}

// losses lists where a JSON value lacks something that the released one has.
func losses(path string, released, got any, typesOnly bool) []string {
	if reflect.TypeOf(released) != reflect.TypeOf(got) {
		return []string{fmt.Sprintf("%s is %#v, and was %#v", path, got, released)}
	}
	var found []string
	switch released := released.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(released)) {
			if value, ok := got.(map[string]any)[key]; ok {
				found = append(found, losses(path+"."+key, released[key], value, typesOnly)...)
			} else {
				found = append(found, path+"."+key+" is missing")
			}
		}
	case []any:
		list := got.([]any)
		if len(list) < len(released) || len(list) > len(released) && !typesOnly {
			return []string{fmt.Sprintf("%s has %d entries, and had %d: %v", path, len(list), len(released), list)}
		}
		for i := range released {
			found = append(found, losses(fmt.Sprintf("%s[%d]", path, i), released[i], list[i], typesOnly)...)
		}
	default:
		if released != got && !typesOnly {
			found = append(found, fmt.Sprintf("%s is %#v, and was %#v", path, got, released))
		}
	}
	return found
}
