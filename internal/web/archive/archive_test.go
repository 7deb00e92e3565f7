package archive

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nlnwa/gowarc/v3"

	"trawl/internal/web/redact"
	"trawl/internal/web/weburl"
)

func exchange(target, body string) Exchange {
	u, _ := weburl.Parse("https://shop.example" + target)
	return Exchange{
		URL: u, At: time.Date(2030, 6, 1, 12, 0, 0, 5e6, time.UTC), Status: http.StatusOK, Body: []byte(body),
		Header: http.Header{"Content-Type": {"text/html"}, "Content-Encoding": {"gzip"}, "Content-Length": {"3"}, "Link": {"<a>", "<b>"}},
	}
}

func add(t *testing.T, b *File, e Exchange) (member []byte) {
	t.Helper()
	offset, length, err := b.Add(e)
	if err != nil {
		t.Error(err)
	}
	return b.Bytes()[offset : offset+length]
}

func TestIndependentReaderAcceptsTheFile(t *testing.T) {
	b := NewFile(map[string]string{"isPartOf": "shoes\r\nforged: field"})
	post, unchanged := exchange("/api", `{"a":1}`), exchange("/p/2", "")
	post.Method, post.RequestBody, unchanged.Status = http.MethodPost, "q=1", http.StatusNotModified
	for _, e := range []Exchange{exchange("/sale/50%-off?q=10%", "<p>one\r\n\r\n"), post, unchanged} {
		add(t, b, e)
	}
	strict := gowarc.NewUnmarshaler(gowarc.WithStrictValidation())
	in := bufio.NewReader(bytes.NewReader(b.Bytes()))
	var kinds []string
	for {
		record, _, findings, err := strict.Unmarshal(in)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(findings) > 0 {
			t.Fatalf("after %q: %v, %v", kinds, err, findings)
		}
		if findings, err := record.ValidateDigest(); err != nil || len(findings) > 0 {
			t.Fatalf("after %q: %v, %v", kinds, err, findings)
		}
		kinds = append(kinds, record.Type().String())
		record.Close()
	}
	if got := strings.Join(kinds, " "); got != "warcinfo response request response request response request" {
		t.Errorf("the records are %s", got)
	}
}

func TestEachResponseIsReadBackFromItsPlace(t *testing.T) {
	b := NewFile(nil)
	var workers sync.WaitGroup
	for i := range 20 {
		workers.Go(func() {
			want := exchange(fmt.Sprint("/p/", i), strings.Repeat("\x00\xff\r\n\r\n", i))
			got, err := Read(add(t, b, want))
			if err != nil || got.URL != want.URL || !got.At.Equal(want.At) || got.Status != want.Status || !bytes.Equal(got.Body, want.Body) {
				t.Errorf("read %+v, %v; want %+v", got, err, want)
			}
			if h := got.Header; h.Get("Content-Encoding") != "" || h.Get("Content-Length") != fmt.Sprint(len(want.Body)) || len(h["Link"]) != 2 {
				t.Errorf("the header is %v", h)
			}
		})
	}
	workers.Wait()
}

func TestNoSecretIsKept(t *testing.T) {
	const secret = `s3cret &"/+`
	e := exchange("/p?key=s3cret+%26%22%2F%2B", `<i>s3cret &amp;&quot;/+</i> {"k":"s3cret &\"\/+"} s3cret-token price`)
	e.RequestBody, e.Secrets, e.SecretHeaders = "pass="+secret, []string{"", secret, "Bearer s3cret-token"}, []string{"x-api-key"}
	e.RequestHeader = http.Header{"Cookie": {"s3cret1"}, "authorization": {"s3cret2"}, "Proxy-Authorization": {"s3cret3"}, "X-Api-Key": {"s3cret4"}, "Accept": {"*/*"}}
	e.Header["Set-Cookie"], e.Header["X-Echo"] = []string{"s3cret5"}, []string{secret}
	before := slices.Clone(e.Body)
	b := NewFile(nil)
	add(t, b, e)

	unzipped, _ := gzip.NewReader(bytes.NewReader(b.Bytes()))
	file, _ := io.ReadAll(unzipped)
	if bytes.Contains(file, []byte("s3cret")) || !bytes.Contains(file, []byte(redact.Masked+" price")) || !bytes.Contains(file, []byte("Accept: */*")) {
		t.Errorf("the file is:\n%s", file)
	}
	if !bytes.Equal(e.Body, before) || e.Header.Get("Set-Cookie") == "" {
		t.Error("Add changed the exchange")
	}
}

func TestWrongPlaceIsAnError(t *testing.T) {
	b := NewFile(nil)
	member := add(t, b, exchange("/", "body"))
	for _, wrong := range [][]byte{nil, b.Bytes(), member[1:], member[:len(member)-4]} {
		if e, err := Read(wrong); err == nil {
			t.Errorf("read %+v from a wrong place", e)
		}
	}
}
