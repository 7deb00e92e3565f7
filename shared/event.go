package shared

import "encoding/json"

// The kinds of Event. The fourth is Gone, the state that the record has entered.
const (
	// New is a record's first version.
	New = "new"
	// Changed is a version whose fields differ from those of the one before.
	Changed = "changed"
	// Back is a record that was gone and is live again.
	Back = "back"
)

// Event is one new version of one record: a line of `trawl changes --json`, and what an output delivers.
type Event struct {
	// ID is the same on every delivery of the event, so a receiver can drop repeats by it.
	ID string `json:"event_id"`
	// Cursor is what `trawl changes --after` takes to go on with the next event.
	Cursor string `json:"cursor"`
	// Kind is New, Changed, Gone or Back.
	Kind   string `json:"event"`
	Crawl  string `json:"crawl"`
	Record Record `json:"record"`
	// Changes holds the fields that differ from the version before. For a new record that is all of them.
	Changes map[string]Change `json:"changes"`
}

// Change is a field's value before and after an Event. An absent value is JSON's null.
type Change struct {
	Old json.RawMessage `json:"old"`
	New json.RawMessage `json:"new"`
}
