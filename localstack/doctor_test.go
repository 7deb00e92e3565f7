package localstack_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"trawl/internal/ops/deploy/doctor"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// withQuota stands before an endpoint and answers Lambda's GetAccountSettings, which moto lacks.
func withQuota(t *testing.T, endpoint string, unreserved int) string {
	target, err := url.Parse(endpoint)
	must(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(target))
	mux.HandleFunc("/2016-08-19/", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"AccountLimit": {"UnreservedConcurrentExecutions": %d}}`, unreserved)
	})
	return serve(t, mux)
}

// examine runs doctor in dir, and checks that it finds exactly these faults, each spelled "level region check".
func (u user) examine(t *testing.T, endpoint, dir, file string, want ...string) {
	t.Helper()
	u.env = append(slices.Clone(u.env), emulator.Env(endpoint, home)...)
	output, status := u.run(dir, "trawl", "doctor", file, "--aws", "--json")
	var report struct{ Findings []doctor.Finding }
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&report); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	var got []string
	for _, f := range report.Findings {
		if f.Level != doctor.OK {
			got = append(got, fmt.Sprint(f.Level, " ", f.Region, " ", f.Check))
		}
		if (f.Level == doctor.OK) != (f.Remedy == "") {
			t.Errorf("finding: %+v", f)
		}
	}
	failing := slices.ContainsFunc(want, func(fault string) bool { return strings.HasPrefix(fault, "problem") })
	if !slices.Equal(got, want) || (status == 1) != failing {
		t.Errorf("exit status %d and %q, want %q:\n%s", status, got, want, output)
	}
}

// checkDoctor examines the default deployment, which has just ticked, and then breaks it in each way.
func checkDoctor(t *testing.T, u user, gateway *lambdas.Gateway, file string) {
	dir, caller := filepath.Dir(filepath.Dir(file)), lambdas.Caller{Region: "doctor"}
	endpoint := gateway.Endpoint(caller)
	u.examine(t, withQuota(t, endpoint, 10), dir, file)

	cfg := emulator.Config(gateway.Endpoint(lambdas.Caller{}), home)
	_, err := eventbridge.NewFromConfig(cfg).DisableRule(t.Context(), &eventbridge.DisableRuleInput{Name: aws.String("trawl-tick")})
	must(t, err)
	_, err = sqs.NewFromConfig(cfg).SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: aws.String(queueURL(t, cfg, "trawl-store-dead")), MessageBody: aws.String("{}")})
	must(t, err)
	_, err = secretsmanager.NewFromConfig(cfg).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: aws.String(keySecret), SecretString: aws.String("s")})
	must(t, err)
	// The edit adds a standby, which has no bootstrap, no stack and no copy of the secret.
	must(t, os.WriteFile(file, fmt.Appendf(nil, "name: demo\nseeds: [https://shop.example/]\nshards: [{failover: [us-west-2]}]\n"+
		"headers: {X-Key: {secret: 'secretsmanager:%s'}}", keySecret), 0o600))
	u.examine(t, withQuota(t, endpoint, 5), dir, file,
		"problem us-east-1 concurrency", "problem us-east-1 crawl file", "problem us-east-1 schedule", "problem us-east-1 dead letters",
		"problem us-west-2 bootstrap", "warning us-west-2 stack", "problem us-west-2 concurrency", "problem us-west-2 secret")

	u.examine(t, serve(t, http.NotFoundHandler()), dir, file, "problem  credentials")

	for _, call := range gateway.Calls() {
		reads := func(verb string) bool { return strings.HasPrefix(call.Operation, verb) }
		if call.Caller == caller && (!slices.ContainsFunc([]string{"Describe", "Get", "Query"}, reads) || call.Operation == "GetSecretValue") {
			t.Errorf("doctor called %s of %s", call.Operation, call.Service)
		}
	}
}
