package redirect

import (
	"errors"
	"net/http"
	"testing"

	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// follow posts to /start on a site where that redirects to location, and returns the hops that were sent.
func follow(t *testing.T, status int, location string) (sent []Hop, err error) {
	t.Helper()
	start, err := weburl.Parse("http://shop.test/start")
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = Follow(Hop{URL: start, Method: http.MethodPost, Body: "a=1"}, 3, func(hop Hop) (*download.Response, error) {
		sent = append(sent, hop)
		if hop.URL != start {
			return &download.Response{Status: http.StatusOK}, nil
		}
		return &download.Response{Status: status, Header: http.Header{"Location": {location}}}, nil
	}, nil)
	return sent, err
}

func TestOnly307And308RepeatAPost(t *testing.T) {
	for status, body := range map[int]string{301: "", 302: "", 303: "", 307: "a=1", 308: "a=1"} {
		if sent, err := follow(t, status, "end"); err != nil || len(sent) != 2 || sent[1].Body != body || sent[1].URL.Path() != "/end" {
			t.Errorf("%d: sent %v, %v", status, sent, err)
		}
	}
}

func TestALoopEndsAtTheLimit(t *testing.T) {
	if sent, err := follow(t, http.StatusFound, "/start"); !errors.Is(err, ErrLimit) || len(sent) != 4 {
		t.Errorf("sent %d requests, %v", len(sent), err)
	}
}

func TestARedirectToNoValidURLIsAnError(t *testing.T) {
	if _, err := follow(t, http.StatusFound, "http://["); !errors.Is(err, ErrLocation) {
		t.Errorf("got %v", err)
	}
}
