package dynamo

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/port/table"
	"trawl/internal/testing/emulator"
)

// scripted answers with each reply in turn, and then repeats the last.
func scripted(t *testing.T, replies ...http.HandlerFunc) (*Store, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		replies[min(int(requests.Add(1)), len(replies))-1](w, r)
	}))
	t.Cleanup(server.Close)
	cfg := emulator.Config(server.URL, region)
	cfg.RetryMaxAttempts = 5 // As AWS_MAX_ATTEMPTS would.
	return New(cfg, "trawl"), &requests
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func refuse(status int, code string) http.HandlerFunc {
	return answer(status, `{"__type":"com.amazonaws.dynamodb.v20120810#`+code+`","message":"no"}`)
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestFailedWriteIsSentOnceAndClassified(t *testing.T) {
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		want  error
		says  string
	}{
		"condition": {refuse(400, "ConditionalCheckFailedException"), table.ErrConflict, ""},
		"capacity":  {refuse(400, "ProvisionedThroughputExceededException"), table.ErrThrottled, ""},
		"throttle":  {refuse(400, "ThrottlingException"), table.ErrThrottled, ""},
		"replica":   {refuse(400, "ReplicatedWriteConflictException"), table.ErrUnknown, ""},
		"server":    {refuse(500, "InternalServerError"), table.ErrUnknown, ""},
		"gateway":   {answer(502, "<html>"), table.ErrUnknown, ""},
		"hang-up":   {hangUp, table.ErrUnknown, "cannot reach DynamoDB"},
		"denied":    {refuse(400, "AccessDeniedException"), nil, "denied PutItem"},
		"expired":   {refuse(400, "ExpiredTokenException"), nil, "aws sso login"},
		"wrong key": {refuse(400, "UnrecognizedClientException"), nil, "does not accept these AWS credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			// The second write goes on a reused connection, which is where net/http would retry.
			s, requests := scripted(t, answer(200, `{}`), c.reply)
			writes := []table.Write{{Item: sealed("s", `{}`)}}
			must(t, s.Write(t.Context(), table.Records, writes)[0])
			err := s.Write(t.Context(), table.Records, writes)[0]
			if err == nil || !strings.Contains(err.Error(), c.says) || requests.Load() != 2 {
				t.Fatalf("got %v after %d attempts", err, requests.Load()-1)
			}
			for _, kind := range []error{table.ErrConflict, table.ErrThrottled, table.ErrUnknown} {
				if errors.Is(err, kind) != errors.Is(c.want, kind) {
					t.Errorf("got %v, want %v", err, c.want)
				}
			}
		})
	}
}

func TestGetOutlastsFailuresAndUnprocessedKeys(t *testing.T) {
	const key = `"pk":{"S":"p"},"sk":{"S":"s"}`
	s, _ := scripted(t, refuse(500, "InternalServerError"), refuse(400, "ThrottlingException"),
		answer(200, `{"UnprocessedKeys":{"trawl-records":{"Keys":[{`+key+`}]}}}`),
		answer(200, `{"Responses":{"trawl-records":[{`+key+`,"token":{"S":"t"}}]}}`))
	items, err := s.Get(t.Context(), table.Records, []table.Key{{PK: "p", SK: "s"}})
	if err != nil || items[0].Token != "t" {
		t.Errorf("got %+v, %v", items, err)
	}
}

func TestReplicasIncludeThisRegionOnce(t *testing.T) {
	s, _ := scripted(t, answer(200, `{"Table":{"Replicas":[{"RegionName":"us-east-1"},{"RegionName":"`+region+`"}]}}`))
	if got, err := s.Replicas(t.Context()); err != nil || !slices.Equal(got, []string{region, "us-east-1"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUnreachableEndpointIsNamed(t *testing.T) {
	address := emulator.FreeAddress(t)
	_, err := New(emulator.Config("http://"+address, region), "trawl").Replicas(t.Context())
	if err == nil || !strings.HasPrefix(err.Error(), "cannot reach DynamoDB at "+address+" (connection refused)") {
		t.Errorf("got %v", err)
	}
}
