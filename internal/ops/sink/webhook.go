package sink

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
	"trawl/internal/stage/deliver"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

const (
	webhookEvents = 100
	// webhookBytes is under the megabyte at which nginx refuses a body by default.
	webhookBytes = 900 << 10
	// answerBytes is how much of an answer is read, to be quoted in an error.
	answerBytes = 4 << 10
	// keyPrefix marks a signing key in base64, as Standard Webhooks writes them.
	keyPrefix = "whsec_"
)

func (s *Sinks) webhook(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	bodies, err := encodeFront(events, webhookEvents, webhookBytes)
	if err != nil {
		return deliver.Receipt{}, err
	}
	body := `{"events":[` + string(bytes.Join(bodies, []byte(","))) + "]}"
	header, err := standardHeaders(r, events[:len(bodies)], body)
	if err != nil {
		return deliver.Receipt{}, err
	}
	answer, err := s.post(ctx, r, header, body)
	return deliver.Receipt{Taken: len(bodies), Answer: answer}, err
}

// standardHeaders are those of Standard Webhooks. A request with the same events has the same ID.
func standardHeaders(r *receiver, events []shared.Event, body string) (http.Header, error) {
	id, now := "msg_"+digestOf(events), strconv.FormatInt(time.Now().Unix(), 10)
	header := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {now}}
	key, err := decodeKey(r)
	if len(key) > 0 {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + now + "." + body))
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return header, err
}

func digestOf(events []shared.Event) string {
	ids := make([]string, len(events))
	for i, e := range events {
		ids[i] = e.ID
	}
	return table.Digest(ids...)
}

// decodeKey reads a key as the Standard Webhooks libraries do. Text that they would not take is a raw key.
func decodeKey(r *receiver) ([]byte, error) {
	encoded, marked := strings.CutPrefix(r.signingKey, keyPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case marked && (err != nil || len(key) == 0):
		return nil, fmt.Errorf("secret %s starts with %s, but base64 does not follow; `openssl rand -base64 32` makes a key", r.Sign, keyPrefix)
	case err != nil:
		return []byte(r.signingKey), nil //nolint:nilerr // Text that is not base64 is a raw key.
	}
	return key, nil
}

// Post implements deliver.Sinks. The text is already escaped, and the options stop Slack from finding more in it.
func (s *Sinks) Post(ctx context.Context, o *crawl.Output, text string) error {
	body, err := json.Marshal(map[string]any{"text": text, "mrkdwn": false, "link_names": false, "unfurl_links": false, "unfurl_media": false})
	if err != nil {
		return err
	}
	return s.call(ctx, o, func(r *receiver) error {
		_, err := s.post(ctx, r, http.Header{}, string(body))
		return err
	})
}

// post sends JSON, and follows no redirect: the events would go where the crawl file does not say.
func (s *Sinks) post(ctx context.Context, r *receiver, header http.Header, body string) (answer string, _ error) {
	withLogin, err := url.Parse(r.address)
	if err != nil {
		return "", err
	}
	u, err := weburl.Parse(r.address)
	if err != nil {
		return "", errors.New("its address is not a valid URL")
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "*/*")
	header.Set("User-Agent", s.config.Crawl.UserAgent)
	if withLogin.User != nil {
		header.Set("Authorization", "Basic "+basicCredentials(withLogin))
	}
	response, err := s.http.Do(ctx, download.Request{
		Method: http.MethodPost, URL: u, Header: header, Body: body, MaxBytes: answerBytes, Truncate: true,
		Skip: func(status int, _ http.Header) bool { return status/100 == 2 },
	})
	if err != nil {
		return "", err
	}
	defer response.Release()
	answer = fmt.Sprintf("%s answered %d %s", u.Host(), response.Status, http.StatusText(response.Status))
	if response.Status/100 == 2 {
		return answer, nil
	}
	return "", httpFailure(answer, response)
}

func basicCredentials(u *url.URL) string {
	if u.User == nil {
		return ""
	}
	password, _ := u.User.Password()
	return base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
}

// httpFailure blames the events only for the statuses that are about a request's content. A 401
// or a 404 is about the receiver, so the events wait until it is put right.
func httpFailure(answer string, response *download.Response) *deliver.Error {
	failure := &deliver.Error{Message: answer}
	switch response.Status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		failure.Refused = true
	}
	failure.RetryAfter, _ = download.RetryAfter(response.Header, time.Now())
	if response.Status/100 == 3 {
		failure.Message += "; an output follows no redirect, so give it the final address"
	} else if text := bytes.TrimSpace(response.Body); len(text) > 0 {
		failure.Message += ": " + string(text)
	}
	return failure
}
