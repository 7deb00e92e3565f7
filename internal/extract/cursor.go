package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"trawl/internal/extract/param"
	"trawl/internal/web/weburl"
)

// withCursor returns the page's own request with one parameter set. An empty, null or false cursor leads nowhere.
func (d *document) withCursor(name string, v value) (Link, bool) {
	text := d.textOf(v)
	if v.kind != jsonValue {
		text = strings.TrimSpace(text)
	}
	if v.kind == jsonValue && (v.json == false || text == "[]" || text == "{}") || strings.TrimSpace(text) == "" {
		return Link{}, false
	}
	return d.withParam(d.URL, d.Post, name, func(old any) (any, error) {
		_, wasNumber := old.(json.Number)
		switch {
		case v.kind == jsonValue:
			return v.json, nil
		case wasNumber && strings.Trim(text, "0123456789") == "" && json.Valid([]byte(text)):
			return json.Number(text), nil
		}
		return text, nil
	})
}

// countOn returns the request of the page after this one. It counts on from what was asked
// for, and not from where that led: a site may redirect ?page=2 to /page/2/.
func (d *document) countOn(f *follow) (Link, bool) {
	u, post := d.URL, d.Post
	if !d.Asked.IsZero() {
		u, post = d.Asked, d.AskedPost
	}
	link, ok := d.withParam(u, post, f.Param, func(old any) (any, error) {
		if old == nil && post != nil {
			if deeper := param.Nested(post.Body, f.Param); deeper != "" {
				return nil, fmt.Errorf("the body has it only further in; write param: %s, or give the body its own %s", deeper, f.Param)
			}
		}
		return advance(old, f.Step)
	})
	link.Step = f.Step
	return link, ok
}

// advance adds a step to a page number or an offset. A request that has none is page 1, or offset 0.
func advance(old any, step int) (any, error) {
	if old == nil || old == "" {
		return json.Number(strconv.Itoa(max(step, 2))), nil
	}
	n, err := strconv.ParseInt(fmt.Sprint(old), 10, 62)
	if err != nil {
		return nil, fmt.Errorf("the request has %.40q there, which is no whole number to count on from", fmt.Sprint(old))
	}
	next := strconv.FormatInt(n+int64(step), 10)
	if _, wasText := old.(string); wasText {
		return next, nil
	}
	return json.Number(next), nil
}

// withParam returns a link to the next page of a chain. If there can be none the page fails,
// so that the listing is not taken to end here.
func (d *document) withParam(u weburl.URL, post *Post, name string, change param.Change) (Link, bool) {
	request := param.Request{URL: u}
	if post != nil {
		request.IsPost, request.Body, request.ContentType = true, post.Body, post.ContentType
	}
	request, err := request.Set(name, change)
	if err == nil && post == nil && request.URL.Key() == u.Key() && queryValue(request.URL, name) != queryValue(u, name) {
		err = errors.New("a URL's session and tracking parameters don't tell its pages apart")
	}
	if errors.Is(err, weburl.ErrTooLong) {
		d.exceed("URL limit", "the cursor makes the URL too long")
	} else if err != nil {
		d.fail(fmt.Errorf("cannot set param %s: %w", name, err))
	}
	link := Link{URL: request.URL, Cursor: true}
	if post != nil {
		d.spend(len(request.Body))
		link.Post = &Post{Body: request.Body, ContentType: request.ContentType}
	}
	return link, err == nil
}

func queryValue(u weburl.URL, name string) string {
	query, _ := url.ParseQuery(u.Query()) // A malformed parameter is only left out.
	return query.Get(name)
}

// misspells reports whether a while names something that an API's first page does not have at all, not even as false or null.
func (d *document) misspells(while *source) bool {
	if d.InChain || d.format != formatJSON || while.json == nil || while.json.stoppable != "" || while.regex != nil || d.readsFragment(while, value{}) {
		return false
	}
	for range d.values(while, value{}, query{}) {
		return false
	}
	return true
}

// saysMore reports whether a rule's while holds. Beyond what fails any condition, so do 0 and
// the text "false", since that is how a count of remaining items or a header says no.
func (d *document) saysMore(while *source) bool {
	for v := range d.values(while, value{}, query{all: true, condition: true}) {
		if v.kind == elementValue || v.present {
			return true
		}
		switch strings.ToLower(strings.TrimSpace(d.textOf(v))) {
		case "", "0", "false", "null":
		default:
			return true
		}
	}
	return false
}
