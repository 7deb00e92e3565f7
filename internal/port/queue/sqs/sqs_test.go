package sqs

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"trawl/internal/port/blob"
	"trawl/internal/port/blob/disk"
	"trawl/internal/testing/emulator"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive(t *testing.T, q *Queue, want int) []types.Message {
	t.Helper()
	out, err := q.client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &q.url, MessageAttributeNames: []string{"All"}})
	must(t, err)
	if len(out.Messages) != want {
		t.Fatalf("received %d messages, want %d", len(out.Messages), want)
	}
	return out.Messages
}

func TestQueue(t *testing.T) {
	cfg := emulator.Config(emulator.Moto(t), "us-east-1")
	created, err := sqs.NewFromConfig(cfg).CreateQueue(t.Context(), &sqs.CreateQueueInput{
		QueueName: aws.String("queue"), Attributes: map[string]string{"VisibilityTimeout": "3600"},
	})
	must(t, err)
	q := New(cfg, *created.QueueUrl, Spill{Blobs: disk.New(t.TempDir()), Prefix: "spill/"})

	t.Run("any JSON arrives", func(t *testing.T) {
		for _, c := range [][2]string{{"a", "<small>"}, {"a", "é\uFFFE\uFFFF😀"}, {"a", strings.Repeat("x", 2<<20)}, {"trawl_spill", "look-alike"}} {
			must(t, q.Send(t.Context(), []byte(`{"`+c[0]+`":"`+c[1]+`"}`)))
			message := *receive(t, q, 1)[0].Body
			if len(message) > maxInline || strings.ContainsAny(message, "\uFFFE\uFFFF") {
				t.Errorf("SQS would refuse %.40q", message)
			}
			body, err := Open(t.Context(), message, q.spill)
			must(t, err)
			var got map[string]string
			must(t, json.Unmarshal(body, &got))
			if got[c[0]] != c[1] {
				t.Errorf("got %.40q, want %.40q", body, c[1])
			}
		}
	})
	t.Run("a rejected message keeps its body and gains a reason", func(t *testing.T) {
		must(t, q.Reject(t.Context(), "not JSON", "bad\x00byte"+strings.Repeat("漢", 1000)))
		message := receive(t, q, 1)[0]
		reason := aws.ToString(message.MessageAttributes["reason"].StringValue)
		if *message.Body != "not JSON" || !strings.HasPrefix(reason, "bad byte") || !strings.HasSuffix(reason, "漢") || len(reason) > maxReason {
			t.Errorf("got %q because %q", *message.Body, reason)
		}
	})
	t.Run("a postponed message returns when asked", func(t *testing.T) {
		must(t, q.Send(t.Context(), []byte(`{}`)))
		handle := *receive(t, q, 1)[0].ReceiptHandle
		must(t, q.Postpone(t.Context(), handle, 24*time.Hour))
		receive(t, q, 0)
		must(t, q.Postpone(t.Context(), handle, 0))
		receive(t, q, 1)
	})
}

func TestOpenRefusesAPointerThatItCannotFollow(t *testing.T) {
	spill := Spill{Blobs: disk.New(t.TempDir()), Prefix: "spill/"}
	for message, want := range map[string]string{
		`{"trawl_spill":2,"location":"spill/a"}`:            "spill format 2",
		`{"trawl_spill":1,"location":"archive/a"}`:          "does not point",
		`{"trawl_spill":1,"location":"spill/../archive/a"}`: "does not point",
	} {
		if _, err := Open(t.Context(), message, spill); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", message, err)
		}
	}
	if _, err := Open(t.Context(), `{"trawl_spill":1,"location":"spill/expired"}`, spill); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("got %v, want blob.ErrNotFound", err)
	}
}
