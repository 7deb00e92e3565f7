package compat

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		checkRemain(t, filepath.Join(release, "commands.txt"), newProject(t, today).commands())
	})
}

func TestReleasedCrawlFileKeysRemainInTheSchema(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		checkRemain(t, filepath.Join(release, "keys.txt"), newProject(t, today).crawlFileKeys())
	})
}

func TestFileWithEveryReleasedKeyIsAccepted(t *testing.T) {
	t.Parallel()
	p := newProject(t, today)
	write(t, p.path("every-key.yaml"), read(t, "testdata/every-key.yaml"))
	write(t, p.path("urls.csv"), "url,category\nhttps://shop.example/p/1,Mugs\n")
	p.trawl("check", "every-key.yaml")
}

// The fixtures are of healthy crawls, so their outputs lack these keys.
func TestJSONKeepsTheKeysThatShowTrouble(t *testing.T) {
	t.Parallel()
	p := newProject(t, today)
	p.env = append(p.env, `ACCOUNT={"username": "ann", "password": "a-wrong-password"}`)
	p.trawl("run", shop)
	p.checkTypes(`{"accounts": [{"resting": ""}], "hosts": [{"trouble": "", "paused_until": ""}]}`, "status", shop, "--json")
	p.checkTypes(`{"waits": ""}`, "why", shop, "http://shop.example/list", "--geo", "de", "--json")
	p.edit(shop, "geo: us", "geo: ca")
	p.checkTypes(`{"orphans": [{"geo": "", "pool": "", "pages": {"done": 0}}]}`, "status", shop, "--json")
}

// checkRemain requires each line of a file to be among today's.
func checkRemain(t *testing.T, file string, todays []string) {
	t.Helper()
	for line := range strings.SplitSeq(strings.TrimSpace(read(t, file)), "\n") {
		if !slices.Contains(todays, line) {
			t.Errorf("%s has %q, which is gone", file, line)
		}
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z][a-z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  .*?(?:\(default ("[^"]*"|[\d.]+\w*|true)\))?$`)
)

// commands reads the help of a command and those under it. It returns a line for
// each command, each flag, each shorthand and each default.
func (p *project) commands(path ...string) []string {
	name := strings.Join(append([]string{"trawl"}, path...), " ")
	help := p.trawl(append(slices.Clone(path), "--help")...)
	lines := []string{name}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, flag, value, byDefault := match[1], name+" "+match[2], match[3], match[4]
		if match[2] == "--help" {
			continue
		}
		if value != "" {
			flag += " VALUE"
		}
		lines = append(lines, flag)
		if short != "" {
			lines = append(lines, flag+", or "+short)
		}
		if byDefault != "" {
			lines = append(lines, flag+", by default "+byDefault)
		}
	}
	_, usage, _ := strings.Cut(help, "Usage:")
	for _, match := range commandLine.FindAllStringSubmatch(usage, -1) {
		lines = append(lines, p.commands(append(slices.Clone(path), match[1])...)...)
	}
	return lines
}

// crawlFileKeys lists the keys in `trawl schema` as paths, such as "pools.*.login.url".
// A list adds nothing to a path, since a single value may stand for a list of one.
func (p *project) crawlFileKeys() []string {
	root := decode[map[string]any](p.t, p.trawl("schema"))[0]
	keys := map[string]bool{}
	var walk func(node any, path string, within []string)
	walk = func(node any, path string, within []string) {
		if alternatives, ok := node.([]any); ok {
			for _, alternative := range alternatives {
				walk(alternative, path, within)
			}
		}
		schema, ok := node.(map[string]any)
		if !ok {
			return
		}
		// A definition that refers to itself is followed once.
		if ref, ok := schema["$ref"].(string); ok && !slices.Contains(within, ref) {
			target := root
			for _, step := range strings.Split(ref, "/")[1:] {
				target, _ = target[step].(map[string]any)
			}
			walk(target, path, append(slices.Clone(within), ref))
		}
		properties, _ := schema["properties"].(map[string]any)
		for key, value := range properties {
			keys[path+key] = true
			walk(value, path+key+".", within)
		}
		walk(schema["additionalProperties"], path+"*.", within)
		for _, keyword := range []string{"items", "anyOf", "oneOf", "allOf", "then", "else"} {
			walk(schema[keyword], path, within)
		}
	}
	walk(root, "", nil)
	return slices.Sorted(maps.Keys(keys))
}
