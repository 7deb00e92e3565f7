package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/stage/deliver"
	"trawl/internal/testing/emulator"
	"trawl/shared"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// vault holds secrets under their whole names.
type vault map[string]string

func (v vault) Get(_ context.Context, name string) (string, error) { return v[name], nil }

// rig is one output. Its AWS is at the endpoint in the secret "aws".
type rig struct {
	t      *testing.T
	sinks  *Sinks
	output *crawl.Output
}

func newRig(t *testing.T, secrets vault, format string, args ...any) *rig {
	t.Helper()
	c, err := new(crawlfile.Loader).Parse("shop.yaml", fmt.Appendf(nil, `name: shop
seeds: [https://shop.example/]
records: [{type: product, fields: {note: p, event: b, price: {css: .price, type: decimal}}}]
outputs: {name: out, %s}`, fmt.Sprintf(format, args...)))
	must(t, err)
	sinks, err := New(Config{Crawl: c, Secrets: secrets, PrivateHosts: true, AWS: func(context.Context) (aws.Config, error) {
		if secrets["aws"] == "" {
			t.Fatal("the test has no emulator")
		}
		return emulator.Config(secrets["aws"], "us-east-1"), nil
	}})
	must(t, err)
	return &rig{t, sinks, &c.Outputs[0]}
}

func (r *rig) send(events ...shared.Event) (deliver.Receipt, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), deliver.RequestTime)
	defer cancel()
	return r.sinks.Send(ctx, r.output, events)
}

func (r *rig) takes(want int, events ...shared.Event) {
	r.t.Helper()
	if receipt, err := r.send(events...); receipt.Taken != want || err != nil {
		r.t.Fatalf("took %d events, want %d: %v", receipt.Taken, want, err)
	}
}

func (r *rig) fails(says string, refused bool, events ...shared.Event) deliver.Error {
	r.t.Helper()
	_, err := r.send(events...)
	failure, ok := errors.AsType[*deliver.Error](err)
	if !ok || failure.Refused != refused || !strings.Contains(failure.Message, says) {
		r.t.Fatalf("got %#v, want %q with Refused %t", err, says, refused)
	}
	return *failure
}

// drop is the event of a product whose price fell to 9.90.
func drop(id int, note string) shared.Event {
	const at = "2026-12-01T06:00:00.000Z"
	quoted, _ := json.Marshal(note)
	return shared.Event{
		ID: fmt.Sprint("e", id), Kind: shared.Changed, Crawl: "shop",
		Record: shared.Record{
			Type: "product", ID: fmt.Sprint("S", id), Geo: "de", Pool: "default", State: shared.Live, Version: 2,
			FirstSeen: at, LastSeen: at, LastChanged: at, Fields: fmt.Appendf(nil, `{"note":%s,"event":"sale","price":9.90}`, quoted),
		},
		Changes: map[string]shared.Change{"price": {Old: []byte("10.50"), New: []byte("9.90")}},
	}
}

func drops(n int, note string) (events []shared.Event) {
	for i := range n {
		events = append(events, drop(i, note))
	}
	return events
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestStandardWebhooksLibraryVerifiesTheSignature(t *testing.T) {
	const key, rawKey = "whsec_dHJhd2wgdGVzdCBzaWduaW5nIGtleSAwMQ==", "not base64, but a passphrase"
	verifier, err := standardwebhooks.NewWebhook(key)
	must(t, err)
	var bodies, ids []string
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies, ids = append(bodies, string(body)), append(ids, r.Header.Get("Webhook-Id"))
		if verifier.Verify(body, r.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	secrets := vault{"env:KEY": key + "\n"}
	r := newRig(t, secrets, "webhook: '%s', sign: {secret: env:KEY}", url)
	r.takes(100, drops(150, "<é>")...)
	r.takes(100, drops(150, "<é>")...)
	r.takes(2, drops(5, strings.Repeat("x", 400<<10))...)
	if ids[0] != ids[1] || ids[0] == ids[2] || !strings.Contains(bodies[0], `"changes":{"price":{"old":10.50,"new":9.90}}`) {
		t.Errorf("IDs %v, and the body %.400s", ids, bodies[0])
	}

	secrets["env:KEY"] = rawKey
	r.fails("401", false, drop(0, ""))
	verifier, err = standardwebhooks.NewWebhookRaw([]byte(rawKey))
	must(t, err)
	r.takes(1, drop(0, ""))
	secrets["env:KEY"] = "whsec_?"
	r.fails("base64 does not follow", false, drop(0, ""))
}

func TestOnlyStatusesAboutTheContentRefuseAnEvent(t *testing.T) {
	var status atomic.Int64
	r := newRig(t, nil, "webhook: '%s'", serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("a redirect was followed")
		}
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(status.Load()))
	}))
	for code, refused := range map[int64]bool{400: true, 413: true, 422: true, 307: false, 401: false, 404: false, 410: false, 429: false, 503: false} {
		status.Store(code)
		if failure := r.fails(fmt.Sprint("answered ", code), refused, drop(0, "")); failure.RetryAfter != 7*time.Second {
			t.Errorf("%d: %+v", code, failure)
		}
	}
}

func TestErrorsHoldNoSecretThoughTheReceiverRepeatsThem(t *testing.T) {
	secrets := vault{"env:KEY": "signing-key-1"}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprintln("no route", r.URL, r.URL.Query(), password, r.Header["Authorization"], secrets["env:KEY"], "\x1b[2J"), http.StatusNotFound)
	})
	secrets["env:URL"] = strings.Replace(url, "://", "://ann:pass-word-2@", 1) + "/hooks/path-token-3?key=query-token-4"
	message := newRig(t, secrets, "webhook: {secret: env:URL}, sign: {secret: env:KEY}").fails("no route", false, drop(0, "")).Message
	for _, secret := range []string{"signing-key-1", "pass-word-2", "path-token-3", "query-token-4", "YW5uOnBhc3Mtd29yZC0y", "\x1b"} {
		if strings.Contains(message, secret) {
			t.Errorf("%q is in %s", secret, message)
		}
	}
	secrets["env:URL"] = "path-token-3"
	if message := newRig(t, secrets, "webhook: {secret: env:URL}").fails("must be a URL", false, drop(0, "")).Message; strings.Contains(message, "token-3") {
		t.Error(message)
	}
}

func TestGuardKeepsAFunctionFromPrivateReceivers(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	var connections atomic.Int64
	server.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	server.Start()
	defer server.Close()
	for _, output := range []string{"webhook: 'http://%s/'", "postgres: 'postgres://ann@%s/db'", "kafka: {brokers: ['%s'], topic: t}"} {
		r := newRig(t, nil, output, server.Listener.Addr())
		config := r.sinks.config
		config.PrivateHosts = false
		var err error
		r.sinks, err = New(config)
		must(t, err)
		r.fails("scope.allow_networks", false, drop(0, ""))
	}
	if connections.Load() > 0 {
		t.Error("a connection was made")
	}
}
