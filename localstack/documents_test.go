package localstack_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"trawl/internal/port/blob/s3"
	"trawl/internal/testing/emulator/lambdas"
	"trawl/internal/testing/pdfs"
	"trawl/shared"
)

func TestAPDFAndALongPagePassThroughTheFunctionsToAnOutput(t *testing.T) {
	t.Parallel()
	var fee atomic.Value
	fee.Store("120")
	pdf := func() []byte { return pdfs.Text("The fee is " + fee.Load().(string) + ".") }
	manual := func() string { return strings.Repeat("And so on. ", 40_000) + "It costs " + fee.Load().(string) + "." }
	var mu sync.Mutex
	var heard []shared.Event
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/fees.pdf":
			_, _ = w.Write(pdf())
		case "/manual":
			_, _ = io.WriteString(w, `<!doctype html><a href="fees.pdf">Fees</a><main>`+manual())
		case "/hook":
			var body struct{ Events []shared.Event }
			_ = json.NewDecoder(r.Body).Decode(&body)
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, body.Events...)
		default:
			http.NotFound(w, r)
		}
	}))
	r := newRig(t, "name: site\nseeds: ["+site+"/manual]\npoliteness: {rate: unlimited}\n"+onLoopback+`records:
  - {type: doc, match: manual, fields: {text: main}}
  - {type: filing, match: '\.pdf$', preset: file}
outputs: [{name: hook, type: doc, webhook: '`+site+"/hook'}]", lambdas.Setup{})
	r.start()
	r.finish(2)
	filing := r.records("--type", "filing")[0]
	kept, err := s3.New(r.cfg, lambdas.Bucket).Get(t.Context(), field(t, filing, "stored"), 0, -1)
	if err != nil || !bytes.Equal(kept, pdf()) || field(t, filing, "text") != "The fee is 120." {
		t.Errorf("the filing is %s, stored as %d bytes: %v", filing.Fields, len(kept), err)
	}
	first := manual()
	if text := field(t, r.records("--type", "doc")[0], "text"); text != first {
		t.Errorf("the manual has %d bytes of %d: %.100s", len(text), len(first), text)
	}

	fee.Store("150")
	r.trawl("recrawl")
	r.awaitDelivery(2)
	r.finish(2)
	for path, want := range map[string]string{"/fees.pdf": `text: "The fee is 120." → "The fee is 150."`, "/manual": "-It costs 120.\n+It costs 150."} {
		if diff := string(r.trawl("diff", site+path)); !strings.Contains(diff, want) {
			t.Errorf("the diff of %s is %.500s", path, diff)
		}
	}
	mu.Lock()
	change := heard[len(heard)-1].Changes["text"]
	mu.Unlock()
	if string(change.Old) != `"`+first+`"` || string(change.New) != `"`+manual()+`"` {
		t.Errorf("the output heard of a change from %.100s to %.100s", change.Old, change.New)
	}

	r.trawl("pause")
	r.drain()
	r.trawl("delete", "--yes")
	if left, err := s3.New(r.cfg, lambdas.Bucket).Remove(t.Context(), "files/site/", func(string) bool { return true }); left > 0 || err != nil {
		t.Errorf("a delete left %d files: %v", left, err)
	}
}
