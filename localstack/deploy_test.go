package localstack_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/ops/demo"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

const (
	home = lambdas.Home
	away = "eu-central-1"
	// localStackEnv holds LocalStack's URL; run.sh sets it. Without it the stacks go on moto.
	localStackEnv = "TRAWL_TEST_LOCALSTACK"
)

func TestDeployedStacks(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	var p platform
	if endpoint := os.Getenv(localStackEnv); endpoint != "" {
		p = onLocalStack(t, endpoint, shop)
	} else {
		p = onMoto(t, shop)
	}
	file := writeFile(t, "demo.yaml", p.crawlFile)
	cdk := newCDK(t, p.endpoint)
	cdk.must(file, "bootstrap")
	output := cdk.must(file, append([]string{"deploy", "--all", "--method", "direct", "--require-approval", "never"}, p.settings...)...)
	if !strings.Contains(output, "demo: at most 1,000,000 write units a day") || strings.Contains(output, "could not check") {
		t.Errorf("synth should state the cost and check the regions:\n%s", output)
	}

	c := cli{t: t, file: file, env: emulator.Env(p.endpoint, home), healthy: p.start()}
	for _, r := range c.crawlShop(shop) {
		if want := map[string]string{demo.US: home, demo.DE: p.regionOfDE}[r.Geo]; r.Region != want {
			t.Fatalf("%s of geo %s was fetched in %s, want %s", r.ID, r.Geo, r.Region, want)
		}
	}
	p.inspect()

	if p.regionOfDE == home {
		return
	}
	t.Run("an edit that drops a region is refused", func(t *testing.T) {
		output, err := cdk.run(writeFile(t, "demo.yaml", string(demo.CrawlFile("https://shop.example"))), "synth")
		if err == nil || !strings.Contains(output, "-c dropRegion="+away) {
			t.Errorf("cdk synth: %v\n%s", err, output)
		}
	})
}

// twoRegions puts the demo crawl's geos in two regions that stand by for each other.
func twoRegions(t *testing.T, shopURL string) string {
	t.Helper()
	text := strings.NewReplacer(
		"{geo: us,", fmt.Sprintf("{geo: us, failover: [%s],", away),
		"{geo: de,", fmt.Sprintf("{geo: de, region: %s, failover: [%s],", away, home),
	).Replace(string(demo.CrawlFile(shopURL)))
	if strings.Count(text, "failover") != 2 {
		t.Fatalf("cannot find the shards in:\n%s", text)
	}
	return text
}

// platform is all that differs between moto and LocalStack.
type platform struct {
	endpoint string
	// crawlFile has the shop's address as a function sees it. Geo us runs at home, and geo de in regionOfDE.
	crawlFile, regionOfDE string
	// settings are more arguments for the deploy.
	settings []string
	// start sets the deployed functions going, and returns a check of their health.
	start func() func() error
	// inspect checks what can be seen only from inside the harness.
	inspect func()
}

// onLocalStack leaves the running to LocalStack's own schedule and event sources. It uses one region:
// LocalStack fails to create a table's second replica, and does not forward BatchGetItem from one.
func onLocalStack(t *testing.T, endpoint string, shop *demo.Shop) platform {
	// A container cannot reach the host's loopback.
	listener, err := net.Listen("tcp", ":0")
	must(t, err)
	site := httptest.NewUnstartedServer(shop)
	must(t, site.Listener.Close())
	site.Listener = listener
	site.Start()
	t.Cleanup(site.Close)
	return platform{
		endpoint:   endpoint,
		regionOfDE: home,
		crawlFile: string(demo.CrawlFile(fmt.Sprintf("http://host.docker.internal:%d", listener.Addr().(*net.TCPAddr).Port))) +
			"scope: {allow_networks: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]}\n",
		// LocalStack hands an index to CreateTable as the template has it, which knows no write maximum by that name.
		settings: []string{"-c", "maxWriteUnits=none"},
		start:    func() func() error { return func() error { return nil } },
		inspect:  func() {},
	}
}

func motoWithGlobalTables(t *testing.T) *lambdas.Gateway {
	python, script := emulator.Tool(t, "moto-python"), filepath.Join(emulator.Root(t), "localstack", "moto_global_tables.py")
	gateway := lambdas.NewGateway(lambdas.Backends{Moto: "http://" + emulator.Serve(t, func(port string) *exec.Cmd {
		server := exec.Command(python, script, "--host", "127.0.0.1", "--port", port)
		server.Env = append(cleanEnv(), "AWS_EC2_METADATA_DISABLED=true")
		return server
	})})
	t.Cleanup(gateway.Close)
	return gateway
}

// onMoto runs the deployed zips under the runtime emulator, wired as they were deployed.
func onMoto(t *testing.T, shop *demo.Shop) platform {
	gateway := motoWithGlobalTables(t)
	p := platform{endpoint: gateway.Endpoint(lambdas.Caller{}), crawlFile: twoRegions(t, serve(t, shop)) + onLoopback, regionOfDE: away}
	var stacks []stack
	var regions []*lambdas.Region
	p.start = func() func() error {
		for _, name := range []string{home, away} {
			s := readStack(t, p.endpoint, "", name)
			d := s.takeOver(t)
			d.Functions[lambdas.Claim].Env[deploy.EnvPoll] = shortPoll.String()
			stacks, regions = append(stacks, s), append(regions, newRegion(t, d, gateway))
		}
		for _, region := range regions {
			region.Pump()
			// moto answers one request at a time, and more ticks than this would leave it none for the crawl.
			region.Schedule(6 * time.Second)
		}
		return func() error { return errors.Join(regions[0].Err(), regions[1].Err()) }
	}
	p.inspect = func() {
		for i, s := range stacks {
			regions[i].Close()
			t.Run("roles allow every call in "+s.cfg.Region, func(t *testing.T) {
				checkPolicies(t, s, gateway.Calls())
				checkPoliciesCanRefuse(t, s, gateway.Calls())
			})
			t.Run("alarms watch metrics that are reported in "+s.cfg.Region, func(t *testing.T) { checkAlarms(t, s, regions[i].Logs()) })
		}
	}
	return p
}

// checkAlarms finds each of trawl's own metrics that an alarm watches in the functions' EMF lines.
func checkAlarms(t *testing.T, s stack, logs string) {
	reported, watched := metrics(t, logs), 0
	for _, r := range s.Resources {
		if r.Type != "AWS::CloudWatch::Alarm" || r.Properties.Namespace != "trawl" {
			continue
		}
		name := r.Properties.MetricName
		// A healthy crawl reports none of these. TestAVerdictIsAMetricAndALogLine has a sick one.
		isVerdict := func(v report.Verdict) bool { return v.Metric() == name && v != report.BudgetSpent }
		if name == deploy.MetricFailedMessages || slices.ContainsFunc(report.Verdicts(&crawl.Crawl{Revisit: []crawl.Revisit{{Every: time.Hour}}}), isVerdict) {
			continue
		}
		for _, dimension := range r.Properties.Dimensions {
			name += fmt.Sprintf(" %v=%v", dimension.Name, dimension.Value)
		}
		watched++
		if len(reported[name]) == 0 {
			t.Errorf("no function reported %s", name)
		}
	}
	if watched == 0 {
		t.Error("no alarm watches a metric of trawl")
	}
}

// metrics reads EMF lines as CloudWatch does. Keys are like "Overdue Crawl=demo".
func metrics(t *testing.T, logs string) map[string][]float64 {
	t.Helper()
	values := map[string][]float64{}
	for line := range strings.Lines(logs) {
		if !strings.Contains(line, `"_aws"`) {
			continue
		}
		var members map[string]any
		var emf struct {
			AWS struct {
				Timestamp         int64
				CloudWatchMetrics []struct {
					Namespace  string
					Dimensions [][]string
					Metrics    []struct{ Name string }
				}
			} `json:"_aws"`
		}
		must(t, errors.Join(json.Unmarshal([]byte(line), &members), json.Unmarshal([]byte(line), &emf)))
		for _, group := range emf.AWS.CloudWatchMetrics {
			for _, metric := range group.Metrics {
				value, isNumber := members[metric.Name].(float64)
				if !isNumber || group.Namespace != "trawl" || emf.AWS.Timestamp == 0 {
					t.Fatalf("CloudWatch would drop %s", line)
				}
				name := metric.Name
				for _, dimension := range slices.Concat(group.Dimensions...) {
					name += fmt.Sprintf(" %s=%v", dimension, members[dimension])
				}
				values[name] = append(values[name], value)
			}
		}
	}
	return values
}

// cdkCommand runs the real CDK from the repository's root, against an emulator.
type cdkCommand struct {
	t   *testing.T
	out string
	env []string
}

func newCDK(t *testing.T, endpoint string) cdkCommand {
	return cdkCommand{t: t, out: t.TempDir(), env: slices.Concat(cleanEnv(), emulator.Env(endpoint, home), []string{
		"AWS_ENDPOINT_URL_S3=" + endpoint,
		// Moto finds the bucket in a template's URL only under this name.
		"AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION=" + strings.Replace(endpoint, "127.0.0.1", "localhost", 1),
		"CDK_DISABLE_CLI_TELEMETRY=true", "CDK_DISABLE_VERSION_CHECK=1", "CDK_HOME=" + t.TempDir(),
	})}
}

func (c cdkCommand) run(crawls string, args ...string) (string, error) {
	args = append(args, "--no-notices", "--output", c.out, "-c", "crawls="+crawls, "-c", "home="+home, "-c", "arch="+runtime.GOARCH)
	cmd := exec.CommandContext(c.t.Context(), emulator.Tool(c.t, "cdk"), args...)
	cmd.Dir, cmd.Env = emulator.Root(c.t), c.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (c cdkCommand) must(crawls string, args ...string) string {
	c.t.Helper()
	output, err := c.run(crawls, args...)
	if err != nil {
		c.t.Fatalf("cdk %s: %v\n%s", args[0], err, output)
	}
	return output
}
