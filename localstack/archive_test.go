package localstack_test

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/demo"
	"trawl/internal/ops/deploy"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// user has an unpacked release archive and Node.js, and neither Go nor the source.
type user struct {
	t       *testing.T
	archive string
	env     []string
}

func newUser(t *testing.T, endpoint string) user {
	dist, bin := t.TempDir(), t.TempDir()
	build := exec.CommandContext(t.Context(), filepath.Join(emulator.Root(t), "tools", "dist.sh"), runtime.GOOS+"/"+runtime.GOARCH)
	build.Env = append(os.Environ(), "DIST="+dist, "FUNCTION_ARCHS="+runtime.GOARCH)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("tools/dist.sh: %v\n%s", err, output)
	}
	packed, _ := filepath.Glob(filepath.Join(dist, "*.tar.gz"))
	must(t, exec.Command("tar", "-C", dist, "-xzf", packed[0]).Run())

	// Node may be behind a version manager's shim, which needs more of PATH.
	node, err := exec.Command("node", "-p", "process.execPath").Output()
	must(t, err)
	must(t, os.Symlink(strings.TrimSpace(string(node)), filepath.Join(bin, "node")))
	u := user{t: t, archive: strings.TrimSuffix(packed[0], ".tar.gz")}
	u.env = slices.Concat(newCDK(t, endpoint).env, []string{"PATH=" + bin})
	return u
}

// run runs trawl or cdk in a folder, and returns what it printed and its exit status.
func (u user) run(dir, program string, args ...string) (string, int) {
	u.t.Helper()
	path := filepath.Join(u.archive, program)
	if program == "cdk" {
		path, args = emulator.Tool(u.t, "cdk"), append(args, "--no-notices", "-c", "arch="+runtime.GOARCH)
	}
	cmd := exec.CommandContext(u.t.Context(), path, args...)
	cmd.Dir, cmd.Env = dir, u.env
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	return string(output), cmd.ProcessState.ExitCode()
}

func (u user) must(dir, program string, args ...string) {
	u.t.Helper()
	if output, status := u.run(dir, program, args...); status != 0 {
		u.t.Fatalf("%s %s exits with %d:\n%s", program, args[0], status, output)
	}
}

// Both deployments have a crawl named demo, each of a shop with prices of its own.
func TestArchiveDeploysTwiceInOneRegionWithNodeAlone(t *testing.T) {
	t.Parallel()
	gateway := motoWithGlobalTables(t)
	endpoint := gateway.Endpoint(lambdas.Caller{})
	u := newUser(t, endpoint)
	t.Run("the archive has its dependencies' notices", u.checkNotices)

	shops := map[deploy.Deployment]*demo.Shop{"trawl": demo.NewShop(), "staging": demo.NewShop()}
	shops["staging"].NextDay()
	commands, stacks := map[deploy.Deployment]cli{}, map[deploy.Deployment]stack{}
	for i, name := range slices.Sorted(maps.Keys(shops)) {
		dir := filepath.Join(t.TempDir(), "my crawls")
		u.must(u.archive, "trawl", "init", "--aws", dir, "--deployment", name.String(), "--alarm-email", "ops@example.com")
		file := filepath.Join(dir, "crawls", "demo.yaml")
		must(t, os.WriteFile(file, append(demo.CrawlFile(serve(t, shops[name])), onLoopback...), 0o600))
		if i == 0 {
			u.must(dir, "cdk", "bootstrap")
		}
		u.must(dir, "cdk", "deploy", "--all", "--method", "direct", "--require-approval", "never")

		stacks[name] = readStack(t, endpoint, name, home)
		d := stacks[name].takeOver(t)
		d.Functions[name.Name(deploy.Claim)].Env[deploy.EnvPoll] = shortPoll.String()
		region := newRegion(t, d, gateway)
		region.Pump()
		region.Schedule(time.Second)
		commands[name] = cli{t: t, file: file, env: append(emulator.Env(endpoint, home), "TRAWL_DEPLOYMENT="+name.String()), healthy: region.Err}
		commands[name].crawlShop(shops[name])
		region.Close()
	}

	t.Run("neither deployment reaches the other's data", func(t *testing.T) {
		for name, c := range commands {
			if wrong := wrongPrices(t, shops[name], c.records()); len(wrong) > 0 {
				t.Errorf("%s: %q", name, wrong)
			}
		}
		for _, call := range gateway.Calls() {
			prefix, _, _ := strings.Cut(call.Caller.Function, "-")
			if slices.ContainsFunc(call.Resources, func(name string) bool { return !strings.HasPrefix(name, prefix) }) {
				t.Fatalf("%s called %s on %s", call.Caller.Function, call.Operation, call.Resources)
			}
		}
	})
	t.Run("doctor", func(t *testing.T) { checkDoctor(t, u, gateway, commands["trawl"].file) })
	t.Run("the policies for people allow their commands", func(t *testing.T) { checkPeople(t, gateway, commands["staging"].file, stacks["staging"]) })
}

func (u user) checkNotices(t *testing.T) {
	for file, want := range map[string]string{
		"go/LICENSE":                                 "The Go Authors",
		"github.com_spf13_cobra/LICENSE.txt":         "Apache License",
		"github.com_aws_aws-lambda-go/LICENSE":       "Apache License",
		"github.com_aws_aws-cdk-go_awscdk_v2/NOTICE": "Amazon",
	} {
		if text, err := os.ReadFile(filepath.Join(u.archive, "licenses", file)); err != nil || !bytes.Contains(text, []byte(want)) {
			t.Errorf("licenses/%s does not say %q: %v", file, want, err)
		}
	}
}
