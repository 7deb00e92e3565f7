package bill

import (
	"trawl/internal/crawl"
	"trawl/internal/state/budget"
)

const gigabyte = 1 << 30

// What the model assumes of work.
const (
	// RoundTripSeconds is the least that a call to DynamoDB takes. A local run stores far sooner.
	RoundTripSeconds = 0.010
	// A batch is stored in storeSteps round trips, and its writes go StoreParallel at a time.
	storeSteps    = 12
	StoreParallel = 16
	// A message is sent, received and deleted.
	requestsPerMessage = 3
	// A batch of more than spillUnits, of SQS's 64 KB, passes its result through S3.
	spillUnits = 5
	// logBytes is for a tick, or for a batch.
	logBytes = 768
	// activeMetrics are billed for the hours in which a region works: two of store's, and three of claim's.
	activeMetrics = 5
)

// What the model assumes of one change on its way to one output.
const (
	eventReads   = 2
	eventSeconds = 0.002
	eventBytes   = 1 << 10
	// settleSeconds is the longest that deliver's tick waits for changes that are being stored.
	settleSeconds = 5
)

// Work is an amount of crawling.
type Work struct {
	// Writes counts each unit once, however many replicas bill it.
	Writes, Reads     float64
	Batches, Messages float64
	// These are billed time.
	ClaimSeconds, FetchSeconds, StoreSeconds float64
	// These are priced as kept for one month. TableBytes leaves out HistoryBytes.
	TableBytes, HistoryBytes, ArchiveBytes float64
	SentBytes, BrowserBytes                float64
	// Events counts the new versions of records.
	Events float64
	// Hours counts those in which a region stores any page.
	Hours float64
}

// WorkOf is the work that some usage stands for, without its writes.
func WorkOf(u budget.Usage) Work {
	return Work{
		Reads: u.Reads, Batches: float64(u.Batches), Messages: float64(u.Messages),
		ClaimSeconds: float64(u.ClaimMillis) / 1000, FetchSeconds: float64(u.InvocationMillis) / 1000, StoreSeconds: float64(u.StoreMillis) / 1000,
		TableBytes: float64(u.TableBytes - u.HistoryBytes), HistoryBytes: float64(u.HistoryBytes), ArchiveBytes: float64(u.ArchiveBytes),
		SentBytes: float64(u.SentBytes), BrowserBytes: float64(u.BrowserBytes), Events: float64(u.Records + u.Versions),
	}
}

// Lines prices work. Programs may read `trawl cost --json` by position, so a new line goes last.
func (t Tariff) Lines(w Work) []Line {
	replicas := float64(t.Replicas)
	storeSeconds := max(w.StoreSeconds, RoundTripSeconds*(storeSteps*w.Batches+w.Writes/StoreParallel))
	metrics := float64(activeMetrics)
	if len(t.Regions) > 1 {
		metrics++
	}
	if expects(t.Crawl) {
		metrics++
	}
	lines := []Line{
		{"DynamoDB", "writes", Counted, w.Writes * replicas * WriteUnitPrice},
		{"DynamoDB", "reads", Counted, w.Reads * ReadUnitPrice},
		{"DynamoDB", "storage and recovery", Modelled, t.Storage(w.TableBytes)},
		{"Transfer", "between regions", Modelled, w.Writes * 1024 / gigabyte * (replicas - 1) * transferGBPrice},
		{"Lambda", "claim", Modelled, functionTime(w.ClaimSeconds, t.Memory.Claim)},
		{"Lambda", "fetch", Modelled, functionTime(w.FetchSeconds, t.Memory.Fetch) + w.Batches*functionCallPrice},
		{"Lambda", "store", Modelled, functionTime(storeSeconds, t.Memory.Store) + w.Batches*functionCallPrice},
		{"SQS", "messages", Counted, w.Messages * requestsPerMessage * queueRequestPrice},
		{"S3", "archive and large results", Modelled, blobs(w)},
		{"CloudWatch", "logs and metrics", Modelled, w.Batches*logBytes/gigabyte*logGBPrice + metrics*metricMonthPrice*w.Hours/HoursPerMonth},
		{"DynamoDB", "history", Modelled, t.Storage(w.HistoryBytes)},
		{"Transfer", "egress to sites", Modelled, w.SentBytes / gigabyte * egressGBPrice},
	}
	if len(t.Crawl.Render) > 0 {
		lines = append(lines, Line{"Transfer", "egress to the browser, for render", Counted, w.BrowserBytes / gigabyte * egressGBPrice})
	}
	if len(t.Crawl.Outputs) > 0 {
		lines = append(lines, Line{"Outputs", "delivering changes", Modelled, t.delivery(w)})
	}
	return lines
}

// Storage prices a month of keeping bytes in the tables.
func (t Tariff) Storage(bytes float64) float64 {
	return bytes / gigabyte * float64(t.Replicas) * (tableGBMonthPrice + recoveryGBMonthPrice)
}

// Waiting prices the time of one invocation of fetch, with claim looking on.
func (t Tariff) Waiting(fetchSeconds, claimSeconds float64) float64 {
	return functionTime(fetchSeconds, t.Memory.Fetch) + functionTime(claimSeconds, t.Memory.Claim)
}

// BlobWrites is what writing this many blobs costs.
func BlobWrites(n int) float64 { return float64(n) * blobPutPrice }

func blobs(w Work) (dollars float64) {
	if w.ArchiveBytes > 0 {
		dollars = w.Batches*blobPutPrice + w.ArchiveBytes/gigabyte*blobGBMonthPrice
	}
	if w.Messages > spillUnits*w.Batches {
		dollars += w.Batches * (blobPutPrice + blobGetPrice)
	}
	return dollars
}

// delivery prices every change as sent to every output, whatever its type and when let through.
func (t Tariff) delivery(w Work) float64 {
	const (
		readUnitBytes = 4 << 10
		eventsPerSend = 10
	)
	dollars := functionTime(w.Hours*60*settleSeconds, t.Memory.Deliver)
	for _, o := range t.Crawl.Outputs {
		each := eventReads*ReadUnitPrice + functionTime(eventSeconds, t.Memory.Deliver)
		switch o.Kind {
		case crawl.SQS:
			each += queueRequestPrice / eventsPerSend
		case crawl.SNS:
			each += notificationPrice
		case crawl.Files:
			each += eventBytes * blobGBMonthPrice / gigabyte
		default:
			each += eventBytes * egressGBPrice / gigabyte
		}
		dollars += w.Events * each
		if o.Kind == crawl.Postgres {
			// Each region scans the records once a day.
			dollars += DaysPerMonth * float64(len(t.Regions)) * w.TableBytes / readUnitBytes * ReadUnitPrice
		}
	}
	return dollars
}
