package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

func (b *bench) trawlBinary() string { return b.build(b.path("cmd", "trawl"), nil) }

// crawl is one crawl file and its state, worked on through the real command.
type crawl struct {
	b            *bench
	binary, file string
	// aws is the environment that leads to an emulator; nil keeps the state on disk.
	aws []string
	// flags name a server for the state.
	flags []string
}

func (b *bench) crawl(binary, text string) *crawl {
	c := &crawl{b: b, binary: binary, file: filepath.Join(b.TempDir(), "crawl.yaml")}
	b.must(os.WriteFile(c.file, []byte(text), 0o600))
	return c
}

// onEmulator keeps the state in tables that it creates at an emulator's endpoint.
func (c *crawl) onEmulator(endpoint string) *crawl {
	c.aws = emulator.Env(endpoint, lambdas.Home)
	c.b.measure(c.command("tables", "create", c.file))
	return c
}

func (c *crawl) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.b.ctx, c.binary, args...)
	// A setting such as AWS_ENDPOINT_URL_DYNAMODB could lead to a real account.
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "AWS_") })
	cmd.Dir, cmd.Env = filepath.Dir(c.file), slices.Concat(env, c.aws)
	return cmd
}

func (c *crawl) do(stdout io.Writer, verb string, args ...string) resources {
	if c.aws != nil {
		args = append(args, "--aws")
	}
	cmd := c.command(slices.Concat([]string{verb, c.file}, c.flags, args)...)
	cmd.Stdout = stdout
	return c.b.measure(cmd)
}

func (c *crawl) run() resources { return c.do(nil, "run") }

// check exports the records, compares them with the site, and returns what the export took.
func (c *crawl) check(s *shop, pages int) resources {
	path := filepath.Join(filepath.Dir(c.file), "records.jsonl")
	export := c.do(nil, "export", "-o", path)
	s.check("trawl", path, pages)
	return export
}

type status struct {
	Pages  struct{ Done int }
	Budget struct {
		WritesToday int64 `json:"writes_today"`
	}
}

func (c *crawl) status() (s status, took resources) {
	var out bytes.Buffer
	took = c.do(&out, "status", "--json")
	c.b.must(json.Unmarshal(out.Bytes(), &s))
	return s, took
}
