// Package redirect follows HTTP redirects as a browser does. Its caller sends each
// request, and so decides on pace, cookies and where a redirect may lead.
package redirect

import (
	"errors"
	"fmt"
	"net/http"

	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// BrowserLimit is how many redirects in a row browsers follow.
const BrowserLimit = 20

// Hop is one request on the way to an answer. Method is empty for GET.
type Hop struct {
	URL                       weburl.URL
	Method, Body, ContentType string
}

var (
	// ErrLimit is returned after too many redirects.
	ErrLimit = errors.New("too many redirects")
	// ErrLocation is wrapped in the error for a redirect to no valid URL.
	ErrLocation = errors.New("it redirects to")
)

// Is reports whether a response is a redirect.
func Is(response *download.Response) bool {
	switch response.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// Follow sends hop after hop until the answer is no redirect. Unless allow is nil, it
// sees each redirect first, and its error ends the way there. Follow returns the last
// hop that it tried and that hop's response, if there was one, even with an error.
func Follow(hop Hop, limit int, send func(Hop) (*download.Response, error), allow func(from, to Hop, by *download.Response) error) (Hop, *download.Response, error) {
	for followed := 0; ; followed++ {
		response, err := send(hop)
		if err != nil || !Is(response) {
			return hop, response, err
		}
		location := response.Header.Get("Location")
		next := hop
		if response.Status != http.StatusTemporaryRedirect && response.Status != http.StatusPermanentRedirect {
			next = Hop{}
		}
		next.URL, err = hop.URL.Resolve(location, nil)
		if err != nil {
			err = fmt.Errorf("%w %q: %w", ErrLocation, location, err)
		} else if allow != nil {
			err = allow(hop, next, response)
		}
		if err == nil && followed == limit {
			err = ErrLimit
		}
		if err != nil {
			return hop, response, err
		}
		response.Release()
		hop = next
	}
}
