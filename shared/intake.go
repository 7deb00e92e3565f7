package shared

// Intake is the message that other systems send to a deployment's intake queue.
type Intake struct {
	// Crawl is the name in the crawl file.
	Crawl string `json:"crawl"`
	// URLs are admitted to every shard whose scope allows them.
	URLs []string `json:"urls"`
}
