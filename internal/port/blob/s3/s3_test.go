package s3

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"trawl/internal/port/blob"
	"trawl/internal/testing/emulator"
)

func TestReadsFromAnyBucket(t *testing.T) {
	cfg := emulator.Config(emulator.Moto(t), "us-east-1")
	store := New(cfg, "first")
	if _, err := store.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &store.bucket}); err != nil {
		t.Fatal(err)
	}
	if location, err := store.Put(t.Context(), "key", []byte("data")); err != nil || location != "s3://first/key" {
		t.Fatalf("got %q, %v", location, err)
	}
	if got, err := New(cfg, "second").Get(t.Context(), "s3://first/key", 0, -1); err != nil || string(got) != "data" {
		t.Errorf("got %q, %v", got, err)
	}
	// A wrong bucket is a fault to report, not a blob that expired.
	for _, location := range []string{"key", "s3://first", "s3://absent/key"} {
		if _, err := store.Get(t.Context(), location, 0, -1); err == nil || errors.Is(err, blob.ErrNotFound) {
			t.Errorf("%s: got %v", location, err)
		}
	}
}
