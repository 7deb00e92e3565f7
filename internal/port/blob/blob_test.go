package blob_test

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"trawl/internal/port/blob"
	"trawl/internal/port/blob/disk"
	"trawl/internal/port/blob/memory"
	"trawl/internal/port/blob/s3"
	"trawl/internal/testing/emulator"
)

func TestDiskConforms(t *testing.T) { conforms(t, disk.New(t.TempDir())) }

func TestMemoryConforms(t *testing.T) { conforms(t, memory.New()) }

func TestS3Conforms(t *testing.T) {
	cfg := emulator.Config(emulator.Moto(t), "us-east-1")
	client := awss3.NewFromConfig(cfg, func(o *awss3.Options) { o.UsePathStyle = true })
	if _, err := client.CreateBucket(t.Context(), &awss3.CreateBucketInput{Bucket: aws.String("blobs")}); err != nil {
		t.Fatal(err)
	}
	conforms(t, s3.New(cfg, "blobs"))
}

// conforms checks that a blob reads back whole and in ranges, and that a missing one says so. Every adapter must pass it.
func conforms(t *testing.T, store blob.Store) {
	location, err := store.Put(t.Context(), "archive/shoes/a b+é#1.warc.gz", []byte("0123456789"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		offset, length int64
		want           string
	}{{0, -1, "0123456789"}, {7, -1, "789"}, {2, 3, "234"}, {2, 0, ""}, {8, 1 << 40, "89"}, {10, -1, ""}, {20, 5, ""}} {
		if got, err := store.Get(t.Context(), location, c.offset, c.length); err != nil || string(got) != c.want {
			t.Errorf("%d bytes from %d: got %q, %v; want %q", c.length, c.offset, got, err, c.want)
		}
	}
	if _, err := store.Get(t.Context(), location+".absent", 0, -1); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("got %v, want blob.ErrNotFound", err)
	}
	removesOnlyWhatIsPicked(t, store)
}

func removesOnlyWhatIsPicked(t *testing.T, store blob.Store) {
	stays := map[string]bool{"files/a/1": false, "files/a/2": false, "files/a/spared": true, "files/a/below/1": true, "files/ab/1": true}
	for key := range stays {
		if location, err := store.Put(t.Context(), key, []byte("x")); err != nil || location != store.Locate(key) {
			t.Fatalf("%s was put at %q, %v; want %q", key, location, err, store.Locate(key))
		}
	}
	for folder, want := range map[string]int{"files/a/": 2, "files/absent/": 0} {
		if removed, err := store.Remove(t.Context(), folder, func(name string) bool { return name != "spared" }); err != nil || removed != want {
			t.Errorf("removed %d from %s, %v; want %d", removed, folder, err, want)
		}
	}
	for key, want := range stays {
		if _, err := store.Get(t.Context(), store.Locate(key), 0, 0); (err == nil) != want {
			t.Errorf("%s: %v; want it to stay: %t", key, err, want)
		}
	}
}
