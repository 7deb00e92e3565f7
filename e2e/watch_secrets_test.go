package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"trawl/internal/testing/emulator"
)

// forwarder is an HTTP proxy to one site, for user u. It marks what it passes on with Via.
type forwarder struct {
	address string
}

func newForwarder(t *testing.T, to *site, password string) *forwarder {
	f := &forwarder{}
	forward := &httputil.ReverseProxy{Transport: &http.Transport{}, Rewrite: func(r *httputil.ProxyRequest) { r.Out.Header.Set("Via", f.address) }}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get("Proxy-Authorization")
		if given != "Basic "+base64.StdEncoding.EncodeToString([]byte("u:"+password)) || "http://"+r.URL.Host != to.URL {
			http.Error(w, "refused "+given, http.StatusProxyAuthRequired)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	f.address = server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return f
}

func (f *forwarder) as(password string) string { return "http://u:" + password + "@" + f.address }

func (f *forwarder) wantsAllOf(t *testing.T, s *site) {
	t.Helper()
	for _, r := range s.requests() {
		equal(t, "proxy of "+r.Target, r.Header.Get("Via"), f.address)
	}
}

func TestAPoolsProxyIsNeverBypassed(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	proxy := newForwarder(t, shop.site, "p@ss#1")
	p := shop.project(t, "retries: {backoff: 2m}\nshards: [{pool: far}]\npools: {far: {proxy: {secret: 'env:PROXY'}}}")
	for address, says := range map[string]string{
		"http://u:p@ss%231@" + emulator.FreeAddress(t): "proxy failed", proxy.as("wr0ng-p@ss"): "407", "ftp://u:p@ss%231@host": "proxy URL",
	} {
		p.env = append(p.env, "PROXY="+address)
		if r := p.do("run").exits(1).says(says); strings.Contains(r.stderr, "p@ss") {
			t.Errorf("the password is in %s", r)
		}
		equal(t, "requests", shop.served(), 0)
	}
	p.env = append(p.env, "PROXY="+proxy.as("p@ss%231"), "NO_PROXY=*")
	p.run()
	equal(t, "records", len(p.records()), 3)
	proxy.wantsAllOf(t, shop.site)
}

func TestAnAccountWhoseProxyIsDownGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 3)
	pools, bobs := newForwarder(t, shop.site, "pool"), newForwarder(t, shop.site, "bobs-0wn")
	p := shop.project(t, membersLoggedOut+", proxy: {secret: 'env:PROXY'}", "retries: {backoff: 10ms}", "ann", "bob")
	p.env = append(p.env, "PROXY="+pools.as("pool"))
	p.account("ann", membersPassword, "http://"+emulator.FreeAddress(t))
	p.account("bob", membersPassword, bobs.as("bobs-0wn"))
	p.run()
	shop.wantsWhole(t, p, 3)
	bobs.wantsAllOf(t, shop.site)
	attempts, _ := shop.counts()
	equal(t, "logins", attempts, map[string]int{"bob": 1})
}

func TestPlantedSecretsAreFoundNowhereEvenWhenTheSiteEchoesThem(t *testing.T) {
	t.Parallel()
	for name, planted := range map[string][3]string{
		"strong": {membersPassword, "key-7f3a9c51", "pr0xy/p@ss#1"},
		"words":  {"sunshine", "opensesame", "tunnel"},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, place func(*project) *project) { plant(t, planted, place) })
		})
	}
}

func plant(t *testing.T, planted [3]string, place func(*project) *project) {
	password, key, proxyPassword := planted[0], planted[1], planted[2]
	shop := newMembers(t, 30)
	shop.password, shop.rotates = password, true
	shop.echo = func(r *http.Request) string {
		cookie, _ := r.Cookie("sid")
		return strings.Join([]string{"echo", password, r.Header.Get("X-Api-Key"), proxyPassword, cookie.Value}, " ")
	}
	shop.handle("/p/1", reply(500, "bad key "+key, "X-Debug", key))
	shop.handle("/p/2", reply(302, "", "Location", "/p/3?key="+key))
	shop.handle("/p/4", shop.guarded(`<title>Mug</title><a href="/p/5?key=`+key+`">next</a>`))
	shop.handle("/p/6", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Debug", key)
		shop.guarded(`<script>login = "pass=`+url.QueryEscape(password)+`"</script>`)(w, r)
	})
	proxy := newForwarder(t, shop.site, proxyPassword)
	p := shop.project(t, membersLoggedOut, archiving+"headers: {X-Api-Key: {secret: 'env:KEY'}}\nretries: {attempts: 1}", "ann")
	p.env = append(p.env, "KEY="+key)
	p.account("ann", password, proxy.as(url.QueryEscape(proxyPassword)))
	place(p)

	places := map[string]string{}
	for _, command := range []string{
		"check", "run", "status", "status --json", "export --history", "export --format csv", "export --pages",
		"why " + shop.URL + "/p/1", "why " + shop.URL + "/p/2", "try " + shop.URL + "/p/7", "reextract", "get " + shop.URL + "/p/7",
	} {
		words := strings.Fields(command)
		r := p.do(words[0], words[1:]...).exits(0)
		places[command] = r.stdout + r.stderr
	}
	if !strings.Contains(places["export --history"], "echo REDACTED REDACTED REDACTED REDACTED") || len(p.warcFiles("*")) == 0 {
		t.Errorf("the echo did not reach the records and the archive: %.500s", places["export --history"])
	}
	p.readState(places)
	proxy.wantsAllOf(t, shop.site)
	for _, secret := range append(planted[:], "cookie-", base64.StdEncoding.EncodeToString([]byte("u:"+proxyPassword))) {
		quoted, _ := json.Marshal(secret)
		for _, spelling := range []string{secret, url.QueryEscape(secret), html.EscapeString(secret), strings.Trim(string(quoted), `"`)} {
			for name, text := range places {
				if i := strings.Index(text, spelling); i >= 0 {
					t.Errorf("%s has %q", name, text[max(0, i-60):min(len(text), i+60)])
				}
			}
		}
	}
}

// readState adds every file of the state, unzipped, and every table on AWS. It wants the files private.
func (p *project) readState(places map[string]string) {
	err := filepath.WalkDir(p.path(".trawl"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Mode().Perm()&0o077 != 0 {
			p.t.Errorf("%s is not private: %v, %v", path, info, err)
		}
		if entry.IsDir() {
			return nil
		}
		data, err := os.ReadFile(path)
		if unzipped, notZipped := gzip.NewReader(bytes.NewReader(data)); notZipped == nil {
			data, err = io.ReadAll(unzipped)
		}
		places[path] = string(data)
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
	for _, setting := range p.env {
		if endpoint, ok := strings.CutPrefix(setting, "AWS_ENDPOINT_URL="); ok {
			readTables(p.t, dynamodb.NewFromConfig(emulator.Config(endpoint, "us-east-1")), places)
		}
	}
}

func readTables(t *testing.T, client *dynamodb.Client, places map[string]string) {
	tables, err := client.ListTables(t.Context(), &dynamodb.ListTablesInput{})
	if err != nil || len(tables.TableNames) == 0 {
		t.Fatalf("no tables: %v", err)
	}
	for _, name := range tables.TableNames {
		var items []byte
		scan, err := client.Scan(t.Context(), &dynamodb.ScanInput{TableName: &name})
		if err == nil {
			items, err = json.Marshal(scan.Items)
		}
		if err != nil || scan.LastEvaluatedKey != nil {
			t.Fatalf("read all of %s: %v", name, err)
		}
		places[name] = string(items)
	}
}
