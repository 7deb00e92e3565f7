package browser

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"trawl/internal/web/charset"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

var errNotLoaded = errors.New("not loaded")

// answer fulfils or aborts a request that the browser has paused. The browser never sends one itself.
func (t *tab) answer(s session, paused *fetch.EventRequestPaused) {
	fulfil := func(resp *download.Response) error {
		return s.Call(t.ctx, fetch.FulfillRequest.Method, fulfilment(paused.RequestID, resp), nil)
	}
	if t.respond(paused, fulfil) != nil {
		// An aborted navigation leaves the page in place; any other failure would show an error page.
		_ = s.Call(t.ctx, fetch.FailRequest.Method, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted}, nil)
	}
}

// respond counts a request as in flight until the browser has its answer, since a large one takes a while to hand over.
func (t *tab) respond(paused *fetch.EventRequestPaused, fulfil func(*download.Response) error) error {
	if paused.ResourceType == network.ResourceTypeDocument && t.traffic.takeDocument() {
		return fulfil(asPage(t.page.Document))
	}
	req, err := t.request(paused.Request)
	if err != nil || !isNeeded(paused.ResourceType, req.Header) {
		return errNotLoaded
	}
	done, ok := t.traffic.begin(req)
	defer done()
	if !ok {
		t.fail(&download.Error{Kind: download.Permanent, Reason: "request limit", Detail: fmt.Sprintf(
			"the page made more requests than the limit of %d", MaxRequests)})
		return errNotLoaded
	}
	select {
	case t.fetches <- struct{}{}:
		defer func() { <-t.fetches }()
	case <-t.ctx.Done():
		return errNotLoaded
	}
	resp, err := t.page.Fetch(t.ctx, req)
	if err != nil {
		return err
	}
	return fulfil(resp)
}

// isNeeded leaves out what cannot change the document, and streams that never end.
func isNeeded(kind network.ResourceType, header http.Header) bool {
	switch kind {
	case network.ResourceTypeImage, network.ResourceTypeMedia, network.ResourceTypeFont, network.ResourceTypeTextTrack,
		network.ResourceTypeManifest, network.ResourceTypePing, network.ResourceTypeCSPViolationReport,
		network.ResourceTypePrefetch, network.ResourceTypeEventSource:
		return false
	default:
		accept := header.Get("Accept")
		return !strings.HasPrefix(accept, "image/") && accept != "text/event-stream" && header.Get("Sec-Purpose") == ""
	}
}

func (t *tab) request(from *network.Request) (download.Request, error) {
	u, err := weburl.Parse(from.URL)
	req := download.Request{Method: from.Method, URL: u, Header: http.Header{}, Timeout: t.page.Timeout, MaxBytes: t.page.MaxBytes}
	for name, value := range from.Headers {
		// Client hints would name Chromium beside the crawl's own User-Agent.
		if text, ok := value.(string); ok && !strings.HasPrefix(strings.ToLower(name), "sec-ch-") {
			req.Header.Set(name, text)
		}
	}
	for _, entry := range from.PostDataEntries {
		req.Body += string(entry.Bytes)
	}
	return req, err
}

// asPage makes the browser show the document whatever its status, and in the charset that the crawl reads it in.
func asPage(document *download.Response) *download.Response {
	header := document.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	header.Del("Content-Disposition")
	header.Set("Content-Type", "text/html; charset="+charset.HTML(document.Body, header.Get("Content-Type")).Name)
	return &download.Response{Status: http.StatusOK, Header: header, Body: document.Body}
}

func fulfilment(id fetch.RequestID, resp *download.Response) map[string]any {
	// The binary form carries header bytes that are not UTF-8.
	var lines []string
	for name, values := range resp.Header {
		for _, value := range values {
			lines = append(lines, name+": "+value)
		}
	}
	// A map, because the typed parameters omit an empty body, and Chromium then uses the network.
	return map[string]any{
		"requestId": id, "responseCode": resp.Status, "responsePhrase": "Fetched",
		"binaryResponseHeaders": []byte(strings.Join(lines, "\x00")), "body": resp.Body,
	}
}
