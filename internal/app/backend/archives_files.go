package backend

import (
	"context"
	"strings"
)

func (a *archives) Locate(key string) string {
	if a.bucket == "" {
		return a.local.Locate(key)
	}
	return a.client(a.bucket).Locate(key)
}

func (a *archives) Address(location string) string {
	if strings.HasPrefix(location, "s3://") {
		return location
	}
	return a.local.Address(location)
}

// Remove deletes from every region's bucket, since a shard leaves its files wherever it has run.
func (a *archives) Remove(ctx context.Context, folder string, pick func(name string) bool) (total int, _ error) {
	for _, heartbeat := range a.known {
		if heartbeat.Bucket == "" {
			continue
		}
		removed, err := a.client(heartbeat.Bucket).Remove(ctx, folder, pick)
		total += removed
		if err != nil {
			return total, err
		}
	}
	if a.bucket != "" {
		// The state folder then holds nothing of this deployment's, and may hold a local crawl of the same name.
		return total, nil
	}
	removed, err := a.local.Remove(ctx, folder, pick)
	return total + removed, err
}
