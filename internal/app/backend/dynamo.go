package backend

import (
	"context"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob"
	"trawl/internal/port/blob/disk"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/state"
	"trawl/internal/state/regions"
)

// dynamoDB is the deployed tables, which any number of workers share.
type dynamoDB struct {
	deployment deploy.Deployment
	// folder takes the archives where no deployment has a bucket.
	folder string
}

func (d dynamoDB) Traits() Traits {
	flags := []string{"--aws"}
	if d.deployment != "" {
		flags = append(flags, "--deployment", d.deployment.String())
	}
	return Traits{Place: "DynamoDB", Flags: flags, Remote: true, Regional: true, BilledReads: true}
}

func (dynamoDB) Exists(context.Context, *crawl.Crawl) bool { return true }

func (dynamoDB) NoWorker(*crawl.Crawl) bool { return false }

func (dynamoDB) Announce(context.Context, *crawl.Crawl) (*worker.Presence, error) {
	return announceAmongOthers(), nil
}

func (d dynamoDB) Open(ctx context.Context, c *crawl.Crawl, access Access) (*Opened, error) {
	config, err := awsconf.Load(ctx)
	if err != nil {
		return nil, err
	}
	tables := dynamo.New(config, d.deployment.String())
	replicas, err := tables.Replicas(ctx)
	if err != nil {
		return nil, err
	}
	view, err := regions.New(tables, c, config.Region, "").View(ctx)
	if err != nil {
		return nil, err
	}
	o, ports := &Opened{Where: "DynamoDB in " + config.Region}, basePorts(ctx, access)
	if !d.deployment.IsDefault() {
		o.Where += ", deployment " + d.deployment.String()
	}
	ports.Home, ports.Replicas = view.Home, len(replicas)
	byRegion := map[string]*state.State{}
	o.inRegion = func(region string) *state.State {
		if byRegion[region] == nil {
			regional, there := ports, config.Copy()
			there.Region = region
			regional.Region, regional.Tables = region, dynamo.New(there, d.deployment.String())
			regional.Archive = &archives{
				config: there, bucket: view.Heartbeats[region].Bucket, known: view.Heartbeats, local: disk.New(d.folder), clients: map[string]blob.Store{},
			}
			byRegion[region] = o.assemble(ctx, c, regional)
		}
		return byRegion[region]
	}
	o.State = o.inRegion(config.Region)
	return o, nil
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
