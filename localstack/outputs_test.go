package localstack_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/receivers"
)

func TestDayTwoReachesEveryKindOfReceiverThroughTheDeployedZips(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	p := onMoto(t, shop)
	all := receivers.New(t, emulator.Config(p.endpoint, home))
	for _, region := range []string{home, away} {
		for name, value := range map[string]string{"hook/key": receivers.SigningKey, "database": all.Database} {
			_, err := secretsmanager.NewFromConfig(emulator.Config(p.endpoint, region)).CreateSecret(t.Context(),
				&secretsmanager.CreateSecretInput{Name: &name, SecretString: &value})
			must(t, err)
		}
	}
	file := writeFile(t, "demo.yaml", p.crawlFile+all.Outputs("secretsmanager:hook/key", "secretsmanager:database"))
	cdk := newCDK(t, p.endpoint)
	cdk.must(file, "bootstrap")
	cdk.must(file, "deploy", "--all", "--method", "direct", "--require-approval", "never")
	c := cli{t: t, file: file, env: emulator.Env(p.endpoint, home), healthy: p.start()}

	first := shop.Products()
	c.crawlShop(shop)
	c.awaitDelivery(2 * len(first))
	all.ExpectDayOne(t, first)
	shop.NextDay()
	c.trawl("recrawl")
	c.awaitDelivery(2 * (len(first) + len(first)/10))
	all.ExpectDayTwo(t, first, shop.Products())
	if status := string(c.trawl("status")); strings.Contains(status, "error") {
		t.Error(status)
	}
	p.inspect()
}

// awaitDelivery waits until every output has delivered n events.
func (c cli) awaitDelivery(n int) {
	c.t.Helper()
	c.await("the outputs to catch up", func() bool {
		type output struct{ Delivered int }
		var status struct{ Outputs []output }
		must(c.t, json.Unmarshal(c.trawl("status", "--json"), &status))
		return len(status.Outputs) > 0 && !slices.ContainsFunc(status.Outputs, func(o output) bool { return o.Delivered < n })
	})
}
