package judge

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/state/frontier"
)

// Look is what the judge needs to know of a page that was read. The zero value is of one that was not.
type Look struct {
	shape
	read bool
	// checksum is of the whole body.
	checksum uint32
	// vouched is set when a record has something that no error page would give: an ID of its own, a number, a date, or a value from a JSON body.
	vouched bool
	// identified is set when a rule found an item that has an ID, even if it gave no record, and gone when gone_when held.
	identified, gone bool
	// sparse is set when a rule that names the page found less than half of its fields there.
	sparse bool
	// fault is set when the page is plainly not what was wanted, whatever it held before.
	fault  frontier.Reason
	detail string
}

// Shape is what to remember of the page.
func (l *Look) Shape() frontier.Shape { return l.encode() }

// NotModified describes a 304. One that names an earlier time than it was asked about shows
// that the page's validator came from something else, such as a maintenance page.
func NotModified(header http.Header, sent frontier.Validators) Look {
	if sent.ETag != "" {
		return Look{}
	}
	named, err := http.ParseTime(header.Get("Last-Modified"))
	if asked, _ := http.ParseTime(sent.Modified); err != nil || !named.Before(asked) {
		return Look{}
	}
	return Look{fault: frontier.ReasonFalse304, detail: "its 304 is for an older page than the one that was stored"}
}

// Rules knows what the crawl's rules expect of a page. It is safe for concurrent use.
type Rules struct {
	rules  []crawl.Rule
	follow []crawl.Follow
	digest uint16
	// offsets holds, for each rule, where its fields begin in a shape. expected marks those under expect.
	offsets  []int
	expected []bool
	notice   *regexp.Regexp
}

// noticeWords are how a headline says that the site is closed for now. It takes a whole
// phrase, because "maintenance" alone is also a subject.
const noticeWords = `(down|closed|offline) for (\w+ )?maintenance|(under|undergoing) (\w+ )?maintenance|maintenance (mode|in progress)|` +
	`be (right back|back (soon|shortly))|temporarily (unavailable|offline|down)|service unavailable|` +
	`wartungsarbeiten|wartungsmodus|(site|actuellement) en maintenance|en mantenimiento|em manutenção|in manutenzione`

// NewRules takes the crawl's rules, or the one that stands in when it has none.
func NewRules(rules []crawl.Rule, follow []crawl.Follow) (*Rules, error) {
	text, err := json.Marshal(rules)
	r := &Rules{rules: rules, follow: follow, digest: short(hash(hashStart, text)), notice: regexp.MustCompile(noticeWords)}
	for _, rule := range rules {
		r.offsets = append(r.offsets, len(r.expected))
		for _, field := range rule.Fields {
			_, expected := rule.Expect[field.Name]
			r.expected = append(r.expected, expected)
		}
	}
	return r, err
}

// Look describes a page from its body and what the rules found there. before is what it gave last time.
func (r *Rules) Look(request *frontier.Request, body []byte, found *extract.Result, before *frontier.Yield) Look {
	if len(found.Filtered) > 0 {
		// The page is judged as it would be without where.
		unfiltered := *found
		unfiltered.Records = slices.Concat(found.Records, found.Filtered)
		slices.SortStableFunc(unfiltered.Records, func(a, b extract.Record) int { return a.Rule - b.Rule })
		found = &unfiltered
	}
	l := Look{read: true, checksum: crc32.ChecksumIEEE(body)}
	l.rules, l.body = r.digest, short(l.checksum)
	r.noteRecords(&l, found)
	for i := range found.Links {
		l.content += hash(hashStart, found.Links[i].URL.String())
	}
	for _, fit := range found.Rules {
		rule := &r.rules[fit.Rule]
		l.gone = l.gone || fit.Gone
		l.identified = l.identified || len(rule.ID) > 0 && fit.Items > fit.Unidentified
		l.sparse = l.sparse || rule.Match != nil && rule.Each == nil && 2*len(fit.Missing) > len(rule.Fields)
	}
	headline := headlineOf(body)
	if len(headline) > 0 {
		l.headline = short(hash(hashStart, headline))
		l.words = short(hash(hashStart, slices.DeleteFunc(slices.Clone(headline), func(c byte) bool { return '0' <= c && c <= '9' })))
	}
	was, _ := decode(before.Shape)
	start := bytes.TrimLeft(body, "\uFEFF \t\r\n")
	switch {
	case request.Progress.JSON && !found.Listing.JSON:
		l.fault, l.detail = frontier.ReasonNotJSON, "the page before it in its listing was JSON, and this one is not"
	case l.vouched || l.identified || l.gone || l.sharesValue(&was):
	case len(found.Records) == 0 && !found.CSV && r.wantsCSV(request, found, was.kind):
		l.fault, l.detail = frontier.ReasonNotCSV, "the rules read rows, and the answer is empty, markup or JSON"
	case found.CSV:
	case len(found.Records) == 0 && !found.Listing.JSON && holdsNoJSON(start) && r.wantsJSON(request, found, was.kind):
		l.fault, l.detail = frontier.ReasonNotJSON, "the rules read JSON, and the answer holds none"
	case len(found.Records) == 0 && !leadsOn(found) && (len(found.Rules) > 0 || request.Cursor) && isJSONError(start):
		l.fault, l.detail = frontier.ReasonErrorPage, "the answer reports an error: "+string(start)
	// A headline that was believed before stands.
	case l.headline != was.headline && r.saysClosed(bytes.ToLower(headline), body, before.Shape != ""):
		l.fault, l.detail = frontier.ReasonMaintenance, "the page says: "+string(headline)
	}
	return l
}

// saysClosed reports whether a new headline says that the site is closed for now. An article may be about
// that, so a page with no past must also look like a notice. If a known page has turned into one, a word is enough.
func (r *Rules) saysClosed(headline, body []byte, known bool) bool {
	if r.notice.Match(headline) {
		return known || looksLikeNotice(body)
	}
	return known && bytes.Contains(headline, []byte("maintenance")) && looksLikeNotice(body)
}

// leadsOn reports whether a page has a link of its own. The crawl can count on from any page, also from an error.
func leadsOn(found *extract.Result) bool {
	return slices.ContainsFunc(found.Links, func(l extract.Link) bool { return l.Step == 0 })
}

// noteRecords fills in what the page's records say of it.
func (r *Rules) noteRecords(l *Look, found *extract.Result) {
	if len(found.Records) == 0 {
		return
	}
	l.kind = uint8(min(found.Records[0].Rule+1, 255))
	sums := make([]uint32, len(r.expected))
	for _, record := range found.Records {
		rule := &r.rules[record.Rule]
		l.vouched = l.vouched || record.Gone || rule.Preset != ""
		for i := range rule.Fields {
			field := &rule.Fields[i]
			value, has := record.Fields[field.Name]
			if !has || !readsPage(field) || slices.Contains(record.Assumed, field.Name) {
				continue
			}
			sums[r.offsets[record.Rule]+i] += hash(hashStart, value) | 1
			l.content += hash(hash(hashStart, field.Name), value) * hash(hashStart, record.ID)
			typed := field.Type == crawl.Integer || field.Type == crawl.Decimal || field.Type == crawl.Date
			l.vouched = l.vouched || typed || slices.Contains(rule.ID, field.Name) || readsOnlyJSON(field)
		}
	}
	l.fields = make([]byte, len(sums))
	for i, sum := range sums {
		if sum != 0 {
			l.fields[i] = max(1, byte(sum>>16))
		}
	}
	l.fields = bytes.TrimRight(l.fields, "\x00")
}

// readsPage reports whether a field's value comes from the answer, and not from its URL or its carry.
func readsPage(field *crawl.Field) bool {
	return len(field.Sources) == 0 || slices.ContainsFunc(field.Sources, func(s crawl.Source) bool { return s.FromURL == nil && s.Carry == "" && s.Header == "" })
}

// maxHeadline bounds the bytes that are taken from a title or a heading.
const maxHeadline = 200

// headlineOf returns the text of a page's title and of its first heading, up to any markup in them.
// It reads the bytes as they are, because many crawls never need a page's tree.
func headlineOf(body []byte) []byte {
	var headline []byte
	for _, tag := range [...]string{"<title", "<h1"} {
		if _, rest, found := bytes.Cut(body, []byte(tag)); found {
			_, rest, _ = bytes.Cut(rest, []byte(">"))
			text, _, _ := bytes.Cut(rest[:min(len(rest), maxHeadline)], []byte("<"))
			headline = append(append(headline, bytes.TrimSpace(text)...), ' ')
		}
	}
	return bytes.TrimSpace(headline)
}
