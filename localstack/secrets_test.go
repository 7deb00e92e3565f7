package localstack_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/ops/deploy"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

// club shows its pages to members who also send the API key.
type club struct {
	password, key, cookie string
	logins                atomic.Int64
}

const clubPages = 40

func (c *club) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session, _ := r.Cookie("session")
	switch {
	case r.URL.Path == "/robots.txt":
		http.NotFound(w, r)
	case r.Method == http.MethodPost && r.FormValue("user") == "ann" && r.FormValue("pass") == c.password && r.FormValue("csrf") == "hidden":
		c.logins.Add(1)
		http.SetCookie(w, &http.Cookie{Name: "session", Value: c.cookie, Path: "/"})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case session == nil || session.Value != c.cookie || r.URL.Path == "/login":
		fmt.Fprint(w, titled("Log in"), `<form id="login" method="post" action="/login"><input type="hidden" name="csrf" value="hidden">`,
			`<input name="user"><input name="pass" type="password"></form>`)
	case r.Header.Get("X-Api-Key") != c.key:
		http.Error(w, "no key", http.StatusForbidden)
	default:
		fmt.Fprint(w, titled("members"+r.URL.Path), items(clubPages-1, `<a href="%s">item</a>`))
	}
}

func TestLoggedInCrawlIsArchivedAndLeaksNoSecret(t *testing.T) {
	t.Parallel()
	c := &club{password: rand.Text(), key: rand.Text(), cookie: rand.Text()}
	site := serve(t, c)
	r := newRig(t, plainCrawl(site)+fmt.Sprintf(`archive: true
headers: {X-Api-Key: {secret: "secretsmanager:%s"}}
shards: [{pool: members}]
pools:
  members:
    login: {url: "%s/login", form: {user: "{username}", pass: "{password}"}}
    logged_out: {css: "form#login"}
    accounts: [{name: first, secret: "secretsmanager:%s"}]
`, keySecret, site, accountSecret), lambdas.Setup{})
	r.putSecret(keySecret, c.key)
	r.putSecret(accountSecret, fmt.Sprintf(`{"username": "ann", "password": %q}`, c.password))
	r.start()
	r.finish(clubPages)
	r.drain()

	records, archive := r.records(), r.archive()
	if len(records) != clubPages || c.logins.Load() != 1 {
		t.Errorf("%d records after %d logins, want %d after one", len(records), c.logins.Load(), clubPages)
	}
	for _, record := range records {
		title := "members" + strings.TrimPrefix(record.URL, site)
		if got, archived := field(t, record, "title"), bytes.Contains(archive, []byte(titled(title))); got != title || !archived {
			t.Errorf("%s has title %q; archived: %v", record.URL, got, archived)
		}
	}
	if len(r.calls("PutItem", "trawl-sessions")) == 0 {
		t.Error("the session was never stored")
	}
	r.checkNoLeak(map[string]string{"password": c.password, "API key": c.key, "session cookie": c.cookie})
}

// archive returns the text of all the WARC files that fetch put in the bucket.
func (r *rig) archive() []byte {
	r.t.Helper()
	var all bytes.Buffer
	for _, put := range r.calls("PutObject", lambdas.Bucket+"/"+deploy.ArchivePrefix) {
		warc, err := gzip.NewReader(bytes.NewReader(readObject(r.t, r.cfg, lambdas.Bucket, strings.TrimPrefix(put.Resources[0], lambdas.Bucket+"/"))))
		must(r.t, err)
		_, err = io.Copy(&all, warc)
		must(r.t, err)
	}
	return all.Bytes()
}

// checkNoLeak looks through all that the functions sent to AWS, which is every
// message, item and object, and through the archive, the logs and the exports.
func (r *rig) checkNoLeak(secrets map[string]string) {
	r.t.Helper()
	places := map[string][]byte{
		"the archive": r.archive(), "the logs": []byte(r.region.Logs()), "the status": r.trawl("status", "--json"),
		"the records": r.trawl("export"), "the pages": r.trawl("export", "--pages"),
	}
	for _, call := range r.gateway.Calls() {
		if call.Caller.Function != "" {
			place := fmt.Sprint(call.Operation, call.Resources)
			places[place] = append(places[place], call.Body...)
		}
	}
	for name, secret := range secrets {
		for place, text := range places {
			for _, spelling := range spellings(secret) {
				if bytes.Contains(text, []byte(spelling)) {
					r.t.Errorf("the %s is in %s", name, place)
				}
			}
		}
	}
}

// spellings lists a secret in clear, and as base64 shows it from each of the three offsets.
func spellings(secret string) []string {
	all := []string{secret}
	for offset := range 3 {
		rest := secret[offset:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
	}
	return all
}

func TestPageIsRenderedByARemoteBrowser(t *testing.T) {
	t.Parallel()
	site := servePages(t, func(path string) string {
		return titled(path) + `<p id="price"></p><script>document.getElementById("price").textContent = 6 * 7</script>`
	})
	r := newRig(t, plainCrawl(site)+fmt.Sprintf(`render: ['^/']
browser: {secret: "secretsmanager:%s"}
records: [{type: offer, fields: {price: {css: "#price", type: integer}}}]
`, browserSecret), lambdas.Setup{})
	var sessions atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: startChromium(t)})
	// The proxy returns from a WebSocket's request when the socket closes.
	address := strings.TrimPrefix(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sessions.Add(1)
		defer sessions.Add(-1)
		proxy.ServeHTTP(w, r)
	})), "http://")
	r.putSecret(browserSecret, "http://"+address)
	r.start()
	r.finish(1)
	if records := r.records(); len(records) != 1 || field(t, records[0], "price") != "42" {
		t.Errorf("got %s, want the price that the script wrote; pages: %s", r.trawl("export"), r.trawl("export", "--pages"))
	}
	r.await("the warm function to let go of the browser", func() bool { return sessions.Load() == 0 })
	r.checkNoLeak(map[string]string{"browser's address": address})
}

func startChromium(t *testing.T) (address string) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v: install Debian's chromium, or run `make tools`", err)
	}
	// Not t.TempDir, which fails the test if a dying child of Chromium still writes there.
	profile, err := os.MkdirTemp(built.dir, "chromium-")
	must(t, err)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync",
		"--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	return emulator.Serve(t, func(port string) *exec.Cmd {
		return exec.Command(chromium, append(args, "--remote-debugging-port="+port)...)
	})
}
