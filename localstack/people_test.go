package localstack_test

import (
	"slices"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// managed lists what a managed policy allows. It leaves the conditions to the stacks' own tests.
func (s stack) managed(t *testing.T, name string) []permission {
	t.Helper()
	for _, r := range s.Resources {
		if r.Properties.ManagedPolicyName == name {
			return s.allowedBy(t, r.Properties.PolicyDocument.Statement)
		}
	}
	t.Fatalf("the template has no policy %s", name)
	return nil
}

// checkPeople runs commands on a deployment, and holds their calls against the policy of those who use them.
func checkPeople(t *testing.T, gateway *lambdas.Gateway, file string, region stack) {
	d := region.deployment
	callsOf := func(person string, commands ...string) []lambdas.Call {
		c := cli{t: t, file: file, env: emulator.Env(gateway.Endpoint(lambdas.Caller{Region: person}), home)}
		for _, command := range commands {
			words := strings.Fields(command)
			c.trawl(words[0], append(words[1:], "--deployment", d.String())...)
		}
		return callsBy(gateway.Calls(), "", person)
	}
	reading := callsOf("reader", "status", "export", "export --history", "export --pages", "get SKU-001", "changes", "cost", "check")
	steering := callsOf("operator", "pause", "resume", "recrawl --match /p/1$", "repair", "delete --yes")

	data := readNamedStack(t, gateway.Endpoint(lambdas.Caller{}), d.DataStack(), home)
	read, operate := data.managed(t, d.Name("read-"+home)), data.managed(t, d.Name("operate-"+home))
	if refused := slices.Concat(denied(read, reading), denied(operate, reading), denied(operate, steering)); len(refused) > 0 {
		t.Errorf("denied: %v", refused)
	}
	if len(denied(read, steering)) == 0 {
		t.Error("a reader may steer")
	}
}
