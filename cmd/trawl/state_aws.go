package main

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/crawl"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

func (a *cli) openAWS(ctx context.Context, c *crawl.Crawl, ports state.Ports) (*opened, error) {
	config, err := awsconf.Load(ctx)
	if err != nil {
		return nil, err
	}
	tables := dynamo.New(config)
	replicas, err := tables.Replicas(ctx)
	if err != nil {
		return nil, err
	}
	view, err := regions.New(tables, c, config.Region, "").View(ctx)
	if err != nil {
		return nil, err
	}
	ports.Home, ports.Replicas = view.Home, len(replicas)
	byRegion := map[string]*state.State{}
	inRegion := func(region string) *state.State {
		if byRegion[region] == nil {
			regional, there := ports, config.Copy()
			there.Region = region
			regional.Region, regional.Tables = region, dynamo.New(there)
			regional.Archive = &archives{
				config: there, bucket: view.Heartbeats[region].Bucket, known: view.Heartbeats, local: ports.Archive, clients: map[string]blob.Store{},
			}
			byRegion[region] = a.pipeline(ctx, c, regional)
		}
		return byRegion[region]
	}
	return &opened{State: inRegion(config.Region), inRegion: inRegion}, nil
}

// atOwner returns a shard as the region that owns it sees it. Writing it through
// any other replica could undo that region's leases.
func (s *opened) atOwner(ctx context.Context, shard *frontier.Shard) (*state.State, *frontier.Shard, error) {
	view, err := s.Control.View(ctx)
	if err != nil || s.inRegion == nil {
		return s.State, shard, err
	}
	p := s.inRegion(view.Owner(shard.Spec))
	return p, p.Shards[slices.Index(s.Shards, shard)], nil
}

// archives keeps a worker's archive in its region's bucket, or in the state folder
// where there is no deployment, and reads from any of them.
type archives struct {
	config aws.Config
	bucket string
	known  map[string]regions.Heartbeat
	local  blob.Store

	mu      sync.Mutex
	clients map[string]blob.Store
}

func (a *archives) client(bucket string) blob.Store {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.clients[bucket] == nil {
		config := a.config.Copy()
		for region, heartbeat := range a.known {
			if heartbeat.Bucket == bucket {
				config.Region = region
			}
		}
		a.clients[bucket] = s3.New(config, bucket)
	}
	return a.clients[bucket]
}

func (a *archives) Put(ctx context.Context, key string, data []byte) (string, error) {
	if a.bucket == "" {
		return a.local.Put(ctx, key, data)
	}
	return a.client(a.bucket).Put(ctx, key, data)
}

func (a *archives) Get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	path, onS3 := strings.CutPrefix(location, "s3://")
	if !onS3 {
		return a.local.Get(ctx, location, offset, length)
	}
	bucket, _, _ := strings.Cut(path, "/")
	return a.client(bucket).Get(ctx, location, offset, length)
}
