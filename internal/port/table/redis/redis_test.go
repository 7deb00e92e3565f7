package redis

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
	"trawl/internal/port/table/tabletest"
	"trawl/internal/testing/emulator"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tryOpen(t *testing.T, address, name string) (*Store, error) {
	t.Helper()
	config, err := Parse(address)
	if err != nil {
		return nil, err
	}
	s, err := Open(t.Context(), config, name)
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func open(t *testing.T, address, name string) *Store {
	t.Helper()
	s, err := tryOpen(t, address, name)
	must(t, err)
	return s
}

func put(t *testing.T, s *Store, sk string) error {
	it := table.Seal(table.Item{Key: table.Key{PK: "p", SK: sk}})
	return s.Write(t.Context(), table.Frontier, []table.Write{{Item: it}})[0]
}

func count(t *testing.T, s *Store) (int, error) {
	items, err := remote.NewPatient(s, nil, func(string) {}).Range(t.Context(), table.Frontier, table.Range{PK: "p"})
	return len(items), err
}

// cluster starts one node that has every slot. It still refuses a script whose keys are in several.
func cluster(t *testing.T) *emulator.Redis {
	_, bus, _ := net.SplitHostPort(emulator.FreeAddress(t))
	server := emulator.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1")
	server.Do("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(fmt.Sprint(server.Do("CLUSTER", "INFO")), "cluster_state:ok"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the cluster did not come up")
		}
	}
	return server
}

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *emulator.Redis{
		"one server": func(t *testing.T) *emulator.Redis { return emulator.StartRedis(t) },
		"a cluster":  cluster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			tabletest.Run(t, func(t *testing.T) table.Store { return open(t, server.URL, table.NewID()) })
			s := open(t, server.URL, "expiry")
			tabletest.Expiry(t, s)
			if safety, err := s.Examine(t.Context()); err != nil || !strings.Contains(safety.Loss, "has no persistence") {
				t.Errorf("got %+v, %v", safety, err)
			}
		})
	}
}

func TestEveryProcessLearnsOfALoss(t *testing.T) {
	server := emulator.StartRedis(t)
	for name, lose := range map[string]func(){
		"flushed": func() { server.Do("FLUSHALL") },
		"rolled back": func() {
			server.Crash()
			server.Start()
		},
	} {
		writer, idle := open(t, server.URL, name), open(t, server.URL, name)
		must(t, put(t, idle, "saved"))
		server.Do("SAVE")
		must(t, put(t, writer, "unsaved"))
		lose()
		// The idle one has seen nothing that the snapshot lacks, so after a rollback it learns from the other.
		for _, s := range []*Store{writer, idle} {
			if _, err := count(t, s); !errors.Is(err, remote.ErrLost) || !errors.Is(put(t, s, "after"), remote.ErrLost) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		again := open(t, server.URL, name)
		must(t, put(t, again, "after"))
		if now, lostAt, err := again.Look(t.Context()); err != nil || lostAt == 0 || now.Reaches(idle.Seen()) {
			t.Errorf("%s: at %+v, lost at %v, %v", name, now, lostAt, err)
		}
	}
}

func TestRestartThatKeepsEverythingIsNoLoss(t *testing.T) {
	server := emulator.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always")
	s := open(t, server.URL, "test")
	must(t, put(t, s, "a"))
	server.Crash()
	if err := put(t, s, "b"); !errors.Is(err, remote.ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	server.Start()
	if n, err := count(t, s); n != 1 || err != nil {
		t.Errorf("got %d items, %v", n, err)
	}
}

func TestFullServerRefusesWritesAndStillReads(t *testing.T) {
	server := emulator.StartRedis(t)
	s := open(t, server.URL, "test")
	must(t, put(t, s, "a"))
	server.Do("CONFIG", "SET", "maxmemory", "1")
	if err := put(t, s, "b"); !errors.Is(err, remote.ErrFull) {
		t.Errorf("got %v", err)
	}
	if n, err := count(t, s); n != 1 || err != nil {
		t.Errorf("got %d items, %v", n, err)
	}
}

func TestSettingsAreToldOrRefused(t *testing.T) {
	server := emulator.StartRedis(t)
	for i, c := range []struct{ setting, value, denied, want string }{
		{"save", "3600 1 300 100", "", "up to the last 60 minutes"},
		{"save", "60 1", "-config", "can't find out whether it saves"},
		{"appendonly", "yes", "", "the last second or two"},
		{"appendfsync", "always", "", "loses nothing"},
		{"maxmemory-policy", "volatile-lru", "-config", "can't find out how often"},
		{"maxmemory-policy", "allkeys-lru", "-config", "may evict"},
		{"maxmemory-policy", "allkeys-lfu", "-info", "may evict"},
		{"maxmemory-policy", "allkeys-lru", "-info -config", "perhaps everything true"},
	} {
		server.Do("CONFIG", "SET", c.setting, c.value)
		user := []any{"ACL", "SETUSER", fmt.Sprint("user", i), "on", ">pass", "~trawl:*", "+@all"}
		for _, rule := range strings.Fields(c.denied) {
			user = append(user, rule)
		}
		server.Do(user...)
		safety, err := open(t, fmt.Sprintf("redis://user%d:pass@%s", i, server.Address), "test").Examine(t.Context())
		if got := fmt.Sprint(safety, err); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestRefusalsHoldNoPassword(t *testing.T) {
	server := emulator.StartRedis(t)
	open(t, "redis://"+emulator.RedisPassword+"@"+server.Address, "test")
	for address, want := range map[string]string{
		"redis://:hunter2@" + server.Address:          "refused the login",
		"redis://" + server.Address:                   "refused the login",
		"redis://:hunter2@" + emulator.FreeAddress(t): "cannot reach",
		"redis://:hunter2/@" + server.Address:         "percent-encode",
		"redis://:hunter2%@" + server.Address:         "percent-encode",
	} {
		if _, err := tryOpen(t, address, "test"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestTLSChecksTheCertificate(t *testing.T) {
	// The HTTP server only lends its certificate.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, os.WriteFile(file, both, 0o600))
	address := emulator.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	emulator.StartRedis(t, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")
	url := "rediss://:" + emulator.RedisPassword + "@" + address
	if _, err := tryOpen(t, url, "test"); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown authority: got %v", err)
	}
	config, err := Parse(url)
	must(t, err)
	config.options.TLSConfig.RootCAs = x509.NewCertPool()
	config.options.TLSConfig.RootCAs.AddCert(lender.Certificate())
	s, err := Open(t.Context(), config, "test")
	must(t, err)
	defer s.Close()
	must(t, put(t, s, "a"))
}
