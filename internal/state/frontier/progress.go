package frontier

// Progress is what a page of a chain knows of the pages before it, so that fetch can tell
// where the chain ends without reading them. It is zero on a first page, and in version 0.1.0's items.
type Progress struct {
	// Start is a digest of the request of the chain's first page, and FromSeed is set if that is a seed.
	Start    string `json:"start,omitempty"`
	FromSeed bool   `json:"from_seed,omitempty"`
	// Counted is set on a page that the crawl counted its way to, and that the site may not have.
	Counted bool `json:"counted,omitempty"`
	// JSON is set if the page before was JSON, so that anything else is no end of the listing but an error.
	JSON bool `json:"json,omitempty"`
	// First is a digest of the first page's items, and Latest of those of the latest page that had any.
	First  string `json:"first,omitempty"`
	Latest string `json:"latest,omitempty"`
	// Idle counts the pages in a row, just before this one, that brought nothing new.
	Idle int `json:"idle,omitempty"`
	// Short is set if the page before had fewer items than the offset then moved on by.
	Short bool `json:"short,omitempty"`
}
