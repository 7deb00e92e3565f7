package fetch

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
)

// parallelParts is how many parts of a feed are written at a time.
const parallelParts = 8

// feedParts keeps the records of a shard's long feeds in the blob store, and hands them out a part at a time. The last part
// is the page's own observation. The blobs only save a download: without them the feed is requested again.
type feedParts struct {
	config *Config
	shard  *frontier.Shard
	// rules is the reader's digest. Parts that were made under another are not used.
	rules string
}

func (f *feedParts) folder() string {
	if f.config.SpillPrefix != "" {
		return path.Join(f.config.SpillPrefix, "feeds", f.config.Crawl.Name, f.shard.Spec.Geo, f.shard.Spec.Pool)
	}
	// Deleting the shard takes them along with its archive.
	return path.Join(f.config.ArchivePrefix, f.config.Crawl.Name, f.shard.Spec.Geo, f.shard.Spec.Pool, "feeds")
}

// blobPrefix starts the names of all the blobs of one page.
func blobPrefix(request *frontier.Request) string {
	return table.Digest(request.URL, request.Body) + "-"
}

func (f *feedParts) key(request *frontier.Request, feed string, index int) string {
	return path.Join(f.folder(), blobPrefix(request)+feed+"-"+strconv.Itoa(index)+".json.gz")
}

// keep writes a feed's parts, and replaces its observation with the first of them that is not stored yet.
func (f *feedParts) keep(ctx context.Context, task *frontier.Task, got *getter.Result) error {
	whole := got.Last()
	last, err := reader.Pack(whole)
	if err != nil {
		return err
	}
	parts := slices.Concat(got.Overflow.Parts, [][]byte{last})
	first := frontier.Part{Last: len(parts) - 1, Read: whole.At, Feed: got.Overflow.Digest(), Rules: f.rules}
	first.Location, first.Content = whole.Location, whole.Content
	if next := task.NextPart; next != nil && next.Feed == first.Feed && next.Rules == f.rules {
		// Its blobs were lost, or are another worker's, but the feed is the same.
		first = *next
	}
	f.discard(ctx, &whole.Request)
	var group errgroup.Group
	group.SetLimit(parallelParts)
	for i := first.Index; i < len(parts); i++ {
		group.Go(func() error {
			_, err := f.config.Archive.Put(ctx, f.key(&whole.Request, first.Feed, i), parts[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("keep the records of a long feed: %w", err)
	}
	// It is read back, so that a store which can only be written is an error, and no reason to download the feed for ever.
	part, err := f.load(ctx, &whole.Request, whole.Basis, first)
	if err != nil {
		return fmt.Errorf("read back the records of a long feed: %w", err)
	}
	*whole, got.Overflow = *part, nil
	return nil
}

// resume returns the next part of a task's feed, or nil if the page is to be requested.
func (f *feedParts) resume(ctx context.Context, task *frontier.Task) *getter.Result {
	if task.NextPart == nil || task.NextPart.Rules != f.rules {
		return nil
	}
	part, err := f.load(ctx, &task.Request, task.Basis, *task.NextPart)
	if err != nil {
		// The blob has expired, or is in another region or on another machine. S3 may report that as a denial.
		return nil
	}
	if part.Succeeded() && f.config.Crawl.Archive {
		part.Archive = task.Archive
	}
	return &getter.Result{Observations: []message.Observation{*part}}
}

// load makes the observation that stores one part.
func (f *feedParts) load(ctx context.Context, request *frontier.Request, basis frontier.Basis, part frontier.Part) (*message.Observation, error) {
	blobs := f.config.Archive
	packed, err := blobs.Get(ctx, blobs.Locate(f.key(request, part.Feed, part.Index)), 0, -1)
	if err != nil {
		return nil, err
	}
	o, err := reader.Unpack(packed)
	if err != nil {
		return nil, err
	}
	o.Request, o.Basis, o.Part = *request, basis, &part
	o.Date(stamp.Now())
	if part.Index < part.Last {
		o.Status, o.Location, o.Content = http.StatusOK, part.Location, part.Content
		o.End(frontier.Postponed, frontier.ReasonFeedParts, fmt.Sprintf("%d of its %d parts are stored", part.Index+1, part.Last+1))
		return o, nil
	}
	for i := range o.Links {
		if link := &o.Links[i]; link.Cursor && !request.Cursor {
			// The chain's next pages belong to the same pass as the parts.
			link.Pass = frontier.PassAt(part.Read)
		}
	}
	return o, nil
}

// sent removes the parts of the feeds that a result has ended. Where that is needed, a result that was sent has been stored.
func (f *feedParts) sent(ctx context.Context, result *message.Result) {
	for i := range result.Observations {
		if o := &result.Observations[i]; o.Part != nil && o.Succeeded() {
			f.discard(ctx, &o.Request)
		}
	}
}

// discard removes a page's parts, where they do not expire by themselves.
func (f *feedParts) discard(ctx context.Context, request *frontier.Request) {
	if f.config.SpillPrefix != "" {
		return
	}
	// A failure only leaves them until the feed's next visit.
	_, _ = f.config.Archive.Remove(ctx, f.folder()+"/", func(name string) bool { return strings.HasPrefix(name, blobPrefix(request)) })
}
