// Package extract turns a downloaded page into records and links.
package extract

import (
	"encoding/json"
	"net/http"

	"trawl/internal/extract/file"
	"trawl/internal/web/weburl"
)

// Response is a successful response, and what is known about its request.
type Response struct {
	// URL is where the body came from, after redirects.
	URL    weburl.URL
	Header http.Header
	// Body is decompressed, and still in its own charset. The caller may reuse its memory once a call returns.
	Body   []byte
	Locale string
	// Carry holds the seed's columns and the values that follow rules carried here.
	Carry map[string]string
	// Post is nil for a GET.
	Post *Post
	// Asked and AskedPost are the request before any redirect. A zero Asked means that there was none.
	Asked     weburl.URL
	AskedPost *Post
	// InChain is set on a chain's pages after the first, and FromSeed on a seed and the pages of its chain.
	InChain, FromSeed bool
	// File describes the body, if it is a file that a rule keeps.
	File *file.File
	// Explain fills in each record's Origins and Steps, and says why items gave no record.
	Explain bool
	// Overflow, if set, lets a page of CSV, JSON or XML be a feed of many more items than other pages may have.
	// It gets the records that do not fit in the Result, one by one. They count only if Extract succeeds.
	Overflow func(Record) error
}

// Post is the body of a POST request.
type Post struct {
	Body, ContentType string
}

// Result is everything that one page yields.
type Result struct {
	// Records are in rule order, then page order. One rule yields an ID once.
	Records []Record
	// Overflowed counts the records that went to Response.Overflow instead.
	Overflowed int
	// Filtered holds what the first of the items that fail their rule's where would have given. They
	// are never stored, but show as well as any record that the page is the one that was wanted.
	Filtered []Record
	// Links are in page order and not yet checked against the scope. They may repeat.
	Links []Link
	// LongLinks is set when a link was left out for being over weburl.MaxLength.
	LongLinks bool
	// LinkProblems counts the items of which a template could make no link, by a reason that holds no page text.
	LinkProblems map[string]int
	// PagingWithheld is set when the page has a next one that is not among the Links.
	PagingWithheld bool
	// Listing is filled in for the pages of a chain.
	Listing Listing
	// CSV is set if a rule reads rows and the page can have them: it is not empty, markup or JSON.
	CSV bool
	// Refresh is the target of a meta refresh or a Refresh header that leads elsewhere.
	Refresh *weburl.URL
	// Rules has an entry for each rule that matches the page's URL.
	Rules []RuleResult
}

// Record is what one rule saw of one thing.
type Record struct {
	// Rule is an index into the crawl's rules; zero for the default page record.
	Rule     int
	Type, ID string
	// Fields holds compact JSON, with sorted keys in objects. A field without a value is absent.
	Fields map[string]json.RawMessage
	// Gone is set when the rule's gone_when holds; only the ID is required then.
	Gone bool
	// OnlyIfStored is set on a gone item that fails where. It ends a stored record, and makes none.
	OnlyIfStored bool
	// Assumed names the fields that have a constant or computed value which owes nothing to the page.
	Assumed []string
	// Origins says where each value came from.
	Origins map[string]string
	// Steps says how each field came to its value, or to none. It includes those with `keep: false`.
	Steps map[string][]Step
}

// Step is one stage in the reading of a field.
type Step struct {
	// Name is source, regex, map, type, expr or preset, and Rule what the crawl file says there.
	Name string `json:"step"`
	Rule string `json:"rule,omitempty"`
	// Value is what the stage gave, as JSON, and nil for nothing. Error says why, if it failed.
	Value json.RawMessage `json:"value,omitempty"`
	Error string          `json:"error,omitempty"`
}

// Dropped is an item that gave no record.
type Dropped struct {
	// Position counts from one.
	Position   int
	ID, Reason string
	Steps      map[string][]Step
}

// RuleResult says how well a rule fitted the page.
type RuleResult struct {
	Rule int
	// Items counts the candidates: matches of each, or one for the page.
	Items int
	// Filtered counts those that failed where. They are in no other count but Problems.
	Filtered int
	// Unidentified counts the items that had no ID.
	Unidentified int
	// Missing counts, by field, the items that had no value for it.
	Missing map[string]int
	// Problems counts items that were dropped and values that were refused, by a
	// short reason that holds no page text: "missing id", "price: ambiguous number".
	Problems map[string]int
	// Details spells out the first few problems with their values, for `trawl try` and `trawl why`.
	Details []string
	// Gone is set when gone_when holds for the page as a whole.
	Gone bool
	// Disputed holds the IDs of items that disagree. The caller must drop the records with these IDs that overflowed.
	Disputed map[string]bool
	// With Explain, Dropped holds the first few items that gave no record, and NoItems says why there were no items.
	Dropped []Dropped
	NoItems string
}

// Link is a request that the page leads to.
type Link struct {
	URL      weburl.URL
	Post     *Post
	Priority int
	Paginate bool
	// Cursor is set on a link to the next page of a chain.
	Cursor bool
	// Step is the step of the rule that counted its way to the link, and zero if the page named it.
	Step int
	// Promised is set when the rule's while held, so that the page itself says that there is more.
	Promised bool
	// Carry holds the values of the follow rule's carry.
	Carry map[string]string
	// Logout is set, in a crawl that logs in, when the link's URL, text or attributes suggest that it ends a login.
	Logout bool
}

// LimitError is a page that exceeds a stated limit. Trying again will not help.
type LimitError struct {
	// Limit is short and constant, such as "nesting limit".
	Limit  string
	Detail string
}

func (e *LimitError) Error() string { return e.Limit + ": " + e.Detail }
