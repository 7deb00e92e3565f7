package main

import (
	"fmt"

	"trawl/internal/state/topic"
)

func printIntake(out *sheet, in *topic.Status) {
	if in == nil {
		return
	}
	out.section("Intake")
	if in.Group == "" {
		out.row("", "topic "+in.Topic+" has never been read; only `trawl run --watch` reads it")
		return
	}
	out.row("", "topic", in.Topic+", in the consumer group "+in.Group)
	read := fmt.Sprintf("%s with %s, %s set aside", plural(in.Messages, "message"), plural(in.Added, "new URL"), count(in.SetAside))
	if in.ReadAt != 0 {
		read += "; the last at " + in.ReadAt.String()
	}
	out.row("", "read", read)
	if in.Expired > 0 {
		out.row("", "expired", plural(in.Expired, "message")+" deleted by Kafka unread, as found at "+in.ExpiredAt.String())
	}
	for _, refusal := range in.Refusals {
		out.row("", "set aside", refusal)
	}
}
