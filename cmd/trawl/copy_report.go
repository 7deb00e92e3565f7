package main

import (
	"context"
	"strings"

	"trawl/internal/app/backend"
	"trawl/internal/ops/transfer"
	"trawl/internal/port/table"
	"trawl/internal/state/bill"
	"trawl/internal/state/regions"
)

// sayPlan says what a copy will write, and what DynamoDB will bill for it.
func (a *cli) sayPlan(plan *transfer.Plan, from, to *backend.Opened) {
	parts := []string{plural(plan.Records, "record"), plural(plan.Versions, "older version")}
	if plan.Files > 0 {
		parts = append(parts, plural(plan.Files, "file")+" (long texts included)")
	}
	if plan.Archives > 0 {
		parts = append(parts, plural(plan.Archives, "archive file"))
	}
	a.say("%s, from %s to %s: %s, with %s", from.Crawl.Name, from.Where, to.Where, plural(plan.Items, "item"), strings.Join(parts, ", "))
	if plan.Resumed {
		a.say("an earlier copy was interrupted, so only what differs is written")
	}
	if from.Crawl.Archive || plan.Archives > 0 {
		a.say("note: archive files that hold no page's latest response are not copied")
	}
	if from.Region != regions.Local {
		// It is read once to count it, and once to copy it.
		units := 2 * int64(table.ReadUnits(int(plan.Bytes)))
		a.say("reading DynamoDB costs about %s, which is %s; more if other crawls share its tables",
			plural(units, "read unit"), bill.Dollars(float64(units)*bill.ReadUnitPrice))
	}
	if to.Region != regions.Local {
		units := plan.WriteUnits * int64(to.Replicas)
		a.say("writing DynamoDB costs about %s in %s, which is %s with S3, outside the crawl's budget; keeping the items costs %s a month. Prices are those of %s in %s",
			plural(units, "write unit"), plural(to.Replicas, "region"), bill.Dollars(float64(units)*bill.WriteUnitPrice+bill.BlobWrites(plan.Files+plan.Archives)),
			bill.Dollars(to.Tariff().Storage(float64(plan.Bytes))), bill.PricesRegion, bill.PricesAsOf)
	}
}

// sayBacklogs names the outputs whose waiting changes are now in both places. A pause does not stop their delivery.
func (a *cli) sayBacklogs(ctx context.Context, from *backend.Opened) error {
	for i := range from.Crawl.Outputs {
		status, err := from.Outputs.Status(ctx, &from.Crawl.Outputs[i])
		if err != nil {
			return err
		}
		if status.Backlog > 0 {
			a.say("note: the target will deliver the %s that output %s has yet to get; a run or a deployment on the source would send them too",
				plural(status.Backlog, "change"), status.Name)
		}
	}
	return nil
}
