package cookies

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// MaxPerSite is the number of cookies that browsers keep for a site.
	MaxPerSite = 180
	// MaxSiteBytes bounds one site's cookies as JSON, so that they fit a table's item.
	MaxSiteBytes = 128 << 10

	// maxHeaderBytes bounds the Cookie header. nginx and Apache take 8 KB for one line, and Tomcat for all lines together.
	maxHeaderBytes = 7000
	// maxSeriesHeaderBytes is the lower bound at which a series gives way. Strict servers take 4 KB.
	maxSeriesHeaderBytes = 3500
	// minRoom is left for the other cookies, however large the spared ones are.
	minRoom = 1000
	// A site that sets a cookie for each page makes a series: names that differ only in their ends. It takes minNumbered
	// names such as seen_17, or minNamed such as seen_mug, since a site's few ordinary cookies share a prefix too.
	minNumbered, minNamed = 4, 10
)

const digits = "0123456789"

// worth orders the cookies for eviction, least first.
type worth int

const (
	inSeries worth = iota
	ordinary
	// httpOnly is how most sites mark a session.
	httpOnly
	// spared cookies are the crawl file's own and those of a login.
	spared
)

// candidate is a cookie that may be evicted.
type candidate struct {
	Cookie
	worth worth
	// series is the length of its series, or zero.
	series int
}

// evictionOrder sorts cookies, which are given oldest first, by their worth, then the longest series first, then by age.
func (j *Jar) evictionOrder(cookies []Cookie) []candidate {
	sameStem := map[string]int{}
	for _, c := range cookies {
		sameStem[stem(c.Name)]++
	}
	order := make([]candidate, len(cookies))
	for i, c := range cookies {
		order[i] = candidate{Cookie: c, worth: ordinary}
		peers, numbered := sameStem[stem(c.Name)], strings.ContainsAny(c.Name, digits)
		switch {
		case c.Fixed || j.spared[c.Name] || j.loggingIn:
			order[i].worth = spared
		case peers >= minNamed || numbered && peers >= minNumbered:
			order[i].worth, order[i].series = inSeries, peers
		case c.HTTPOnly:
			order[i].worth = httpOnly
		}
	}
	slices.SortStableFunc(order, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.worth, b.worth), b.series-a.series) })
	return order
}

// stem is a name without the ID at its end: up to its first digit, or else up to its last separator.
func stem(name string) string {
	if i := strings.IndexAny(name, digits); i > 0 {
		return name[:i] + "0" // So that shop_17 and shop_currency differ.
	}
	if i := strings.LastIndexAny(name, "_-.["); i > 1 {
		return name[:i+1]
	}
	return name
}

// fitStorage evicts from one site's cookies until they are within MaxPerSite and MaxSiteBytes.
func (j *Jar) fitStorage(site []Cookie) []Cookie {
	for len(site) > MaxPerSite || totalSize(site, Cookie.storedSize) > MaxSiteBytes {
		site = slices.DeleteFunc(site, j.evictionOrder(site)[0].sameIdentity)
	}
	return site
}

// fitHeader leaves cookies out of one request until a server will take its header. It is judged for each request,
// because the cookies of other paths and subdomains take no room in it.
func (j *Jar) fitHeader(due []Cookie) []Cookie {
	size := totalSize(due, Cookie.headerSize)
	if size <= maxSeriesHeaderBytes {
		return due
	}
	order := j.evictionOrder(due)
	least := minRoom
	for _, c := range order {
		if c.worth == spared {
			least += c.headerSize()
		}
	}
	for _, c := range order {
		limit := maxHeaderBytes
		if c.worth == inSeries {
			limit = maxSeriesHeaderBytes
		}
		if size <= max(limit, least) {
			break
		}
		due = slices.DeleteFunc(due, c.sameIdentity)
		size -= c.headerSize()
	}
	return due
}

func (c Cookie) headerSize() int { return len(c.Name) + len(c.Value) + len("=; ") }

func totalSize(cookies []Cookie, size func(Cookie) int) (total int) {
	for _, c := range cookies {
		total += size(c)
	}
	return total
}
