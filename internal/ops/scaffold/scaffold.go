// Package scaffold drafts a crawl file for a site, from a short and polite look at it.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// Result is a crawl file that works as it is.
type Result struct {
	// Name is the crawl's name, which is also safe as a file's.
	Name string
	YAML []byte
	// Notes are sentences for the user: what was found, and what may need an edit.
	Notes []string
}

// Draft looks at the site and returns its crawl file. progress, which may be
// nil, gets a line for each request.
func Draft(ctx context.Context, rawURL, userAgent string, progress func(string)) (Result, error) {
	starts, err := startURLs(rawURL)
	if err != nil {
		return Result{}, err
	}
	v, err := newVisitor(starts[0], userAgent, progress)
	if err != nil {
		return Result{}, err
	}
	defer v.client.Close()
	s, err := newSurvey(v)
	if err != nil {
		return Result{}, err
	}
	if err := s.enterAny(ctx, starts); err != nil {
		return Result{}, err
	}
	result, err := s.draft(ctx)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return Result{}, err
	}
	if _, err := (crawlfile.Loader{}).Parse(result.Name+".yaml", result.YAML); err != nil {
		return Result{}, fmt.Errorf("the crawl file drafted for %s is not valid: %w", s.seed, err)
	}
	return result, nil
}

// draft writes the file for an API if the first page is one or leads to one, and else for the site's pages.
func (s *survey) draft(ctx context.Context) (Result, error) {
	if s.first.Response != nil {
		if root, isJSON := s.first.decode(ctx); isJSON {
			return draftAPI(ctx, s.visitor, s.first, root)
		}
		if strings.Contains(s.first.Header.Get("Content-Type"), "json") {
			return Result{}, fmt.Errorf("the JSON of %s is damaged, or over %d MB; give an address that lists fewer items", s.first.url, maxBody>>20)
		}
		if result, ok := findPlatform(ctx, s.visitor, s.first); ok {
			return result, nil
		}
	}
	s.readSitemaps(ctx)
	s.sample(ctx)
	return Result{Name: nameOf(s.seed), YAML: s.crawlFile(), Notes: s.notes()}, nil
}

// enterAny starts from the first URL that can be reached. If none can, it returns the first one's error.
func (s *survey) enterAny(ctx context.Context, starts []weburl.URL) error {
	var first error
	for _, start := range starts {
		err := s.enter(ctx, start)
		if !errors.As(err, new(*download.Error)) || s.visitor.answered {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

var schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// startURLs reads what the user typed. Without a scheme there are two to try, the likelier first.
func startURLs(typed string) ([]weburl.URL, error) {
	typed = strings.TrimSpace(typed)
	spellings := []string{typed}
	if !schemePattern.MatchString(typed) && (!strings.HasPrefix(typed, "/") || strings.HasPrefix(typed, "//")) && !strings.HasPrefix(typed, ".") {
		spellings = []string{"https://" + typed, "http://" + typed}
	}
	var starts []weburl.URL
	for _, spelling := range spellings {
		u, err := weburl.Parse(spelling)
		if err != nil {
			return nil, fmt.Errorf("the site's address: %w; give one such as https://shop.example/", err)
		}
		if u.HadCredentials() {
			return nil, errors.New("the site's address holds a user name or password; give it without, and put them in the crawl file as a secret header or a pool's login")
		}
		starts = append(starts, u)
	}
	if len(starts) == 2 && isLoopback(starts[0]) {
		starts[0], starts[1] = starts[1], starts[0]
	}
	return starts, nil
}

func isLoopback(u weburl.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return err == nil && addr.IsLoopback() || u.Hostname() == "localhost" || strings.HasSuffix(u.Hostname(), ".localhost")
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// maxName leaves room for a suffix within the 64 characters of a name.
const maxName = 48

// nameOf keeps the port, because crawls of one name share their state.
func nameOf(site weburl.URL) string {
	host := strings.TrimPrefix(site.Host(), "www.")
	if _, err := netip.ParseAddr(site.Hostname()); err == nil && isLoopback(site) {
		host = strings.Replace(host, site.Hostname(), "localhost", 1)
	}
	name := notInName.ReplaceAllString(host, "-")
	name = strings.Trim(name[:min(len(name), maxName)], "-")
	if name == "" {
		return "site"
	}
	return name
}

// sameSite reports whether a crawl seeded with one URL has the other in its default scope.
func sameSite(a, b weburl.URL) bool {
	return strings.TrimPrefix(a.Host(), "www.") == strings.TrimPrefix(b.Host(), "www.")
}
