package sim

import (
	"context"
	"errors"
	"strings"
)

// bucket is a region's S3 bucket, as one process reaches it. Without a process it has no faults.
type bucket struct {
	region *region
	from   *process
}

var errBucketDown = errors.New("the bucket's region is down")

func (b bucket) Locate(key string) string { return "s3://" + b.region.name + "/" + key }

func (b bucket) Address(location string) string { return location }

// Put may kill its process, before or after the object is written.
func (b bucket) Put(ctx context.Context, key string, data []byte) (string, error) {
	if b.crashes() {
		return "", errDead
	}
	_, err := b.region.blobs.Put(ctx, key, data)
	if b.crashes() {
		return "", errDead
	}
	return b.Locate(key), err
}

func (b bucket) crashes() bool {
	if b.from == nil {
		return false
	}
	if b.region.world.suffers(func(f faults) float64 { return f.crash }) {
		b.from.kill()
	}
	return b.from.dead()
}

// Get reads from any region's bucket.
func (b bucket) Get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	for _, r := range b.region.world.regions {
		key, there := strings.CutPrefix(location, bucket{region: r}.Locate(""))
		if there && b.from != nil && r.down() {
			return nil, errBucketDown
		}
		if there {
			return r.blobs.Get(ctx, key, offset, length)
		}
	}
	return nil, errors.New(location + " is in no bucket")
}

func (b bucket) Remove(ctx context.Context, folder string, pick func(string) bool) (int, error) {
	return b.region.blobs.Remove(ctx, folder, pick)
}
