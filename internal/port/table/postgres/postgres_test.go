package postgres

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"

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

func parse(t *testing.T, address string) *Config {
	t.Helper()
	config, err := Parse(address)
	must(t, err)
	return config
}

// withNewSchema adds a schema that nothing has used to an address.
func withNewSchema(address string) string {
	return fmt.Sprintf("%s&schema=s%x", address, table.NewID())
}

func openAt(t *testing.T, address string) *Store {
	t.Helper()
	s, err := Open(t.Context(), parse(t, address))
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func put(t *testing.T, s table.Store, sk, body string) table.Key {
	t.Helper()
	it := table.Seal(table.Item{Key: table.Key{PK: "p", SK: sk}, Body: []byte(body)})
	must(t, s.Write(t.Context(), table.Records, []table.Write{{Item: it}})[0])
	return it.Key
}

func exec(t *testing.T, s *Store, sql string) {
	t.Helper()
	_, err := s.pool.Exec(t.Context(), spell(sql, s.config.schema, table.Records))
	must(t, err)
}

// Its parts share one server, which takes a while to set up.
func TestOnARealServer(t *testing.T) {
	server := emulator.StartPostgres(t, "-F")
	admin := openAt(t, server.URL)
	exec(t, admin, `CREATE DATABASE english TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'`)
	exec(t, admin, `CREATE DATABASE bytes TEMPLATE template0 ENCODING 'SQL_ASCII'`)
	exec(t, admin, `CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'`)
	database := func(name string) string { return strings.Replace(server.URL, "/postgres?", "/"+name+"?", 1) }
	pooled := emulator.PgBouncer(t, server)
	for name, address := range map[string]string{"with an English collation": database("english"), "behind PgBouncer": pooled} {
		t.Run("conforms "+name, func(t *testing.T) {
			tabletest.Run(t, func(t *testing.T) table.Store { return openAt(t, withNewSchema(address)) })
		})
		t.Run("workers may start together "+name, func(t *testing.T) { startTogether(t, withNewSchema(address)) })
	}
	for _, name := range []string{"postgres", "bytes"} {
		t.Run("bodies come back as they were in "+name, func(t *testing.T) { bodiesComeBack(t, openAt(t, withNewSchema(database(name)))) })
	}
	t.Run("items expire", func(t *testing.T) { tabletest.Expiry(t, openAt(t, withNewSchema(server.URL))) })
	t.Run("a user who owns only the schema needs no more", func(t *testing.T) {
		exec(t, admin, `CREATE USER crawler PASSWORD '`+emulator.PostgresPassword+`'; CREATE SCHEMA given AUTHORIZATION crawler`)
		put(t, openAt(t, strings.Replace(server.URL, "trawl:", "crawler:", 1)+"&schema=given"), "s", `{}`)
	})
	t.Run("refusals name the way out", func(t *testing.T) {
		newer := withNewSchema(server.URL)
		exec(t, openAt(t, newer), `INSERT INTO {schema}.trawl_migrations VALUES (99)`)
		exec(t, admin, `CREATE SCHEMA taken; CREATE TABLE taken.records (a int); CREATE USER guest PASSWORD '`+emulator.PostgresPassword+`'`)
		for address, want := range map[string]string{
			newer:                        "upgrade trawl",
			database("latin"):            "ENCODING 'UTF8'",
			database("none"):             "check the user, password and database",
			server.URL + "&schema=taken": "is not trawl's",
			strings.Replace(server.URL, "trawl:", "guest:", 1) + "&schema=other":    "needs CREATE",
			strings.Replace(server.URL, "@", "2@", 1):                               "check the user, password and database",
			strings.Replace(server.URL, server.Address, emulator.FreeAddress(t), 1): "cannot reach",
		} {
			_, err := Open(t.Context(), parse(t, address))
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), emulator.PostgresPassword) {
				t.Errorf("want %q, got %v", want, err)
			}
		}
	})
	t.Run("a crash loses nothing, and a patient caller waits for it", func(t *testing.T) {
		for _, address := range []string{server.URL, pooled} {
			s := openAt(t, withNewSchema(address))
			key := put(t, s, "before", `{}`)
			server.Crash()
			if address == server.URL {
				if _, err := s.Get(t.Context(), table.Records, []table.Key{key}); !errors.Is(err, remote.ErrUnreachable) {
					t.Errorf("got %v", err)
				}
			}
			patient, wrote := remote.NewPatient(s, nil, func(string) {}), make(chan error)
			go func() {
				it := table.Seal(table.Item{Key: table.Key{PK: "p", SK: "during"}})
				wrote <- patient.Write(t.Context(), table.Records, []table.Write{{Item: it}})[0]
			}()
			server.Start()
			must(t, <-wrote)
			if items, err := patient.Range(t.Context(), table.Records, table.Range{PK: "p"}); err != nil || len(items) != 2 {
				t.Errorf("got %v, %v", items, err)
			}
		}
	})
}

func startTogether(t *testing.T, address string) {
	if _, err := OpenReadOnly(t.Context(), parse(t, address)); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("before the first writer, a reader got %v", err)
	}
	var workers sync.WaitGroup
	for range 5 {
		config := parse(t, address)
		workers.Go(func() {
			if s, err := Open(t.Context(), config); err != nil {
				t.Error(err)
			} else {
				s.Close()
			}
		})
	}
	workers.Wait()
}

func bodiesComeBack(t *testing.T, s *Store) {
	for i, body := range []string{
		`{"format":1,"a":["x, y","\\u0000: \" "],"b":12.50}`,
		`{"format":1,"z":"\u0000","a":"kept"}`,
		`{"z":"\ud800 \udc00\ud83d\ude00 \u2028","a":"kept"}`,
		"{\"z\":\"\xff\",\"a\":\"kept\"}",
		`{"z":[1e3,-0,-0.0,1e999999,` + strings.Repeat("9", 200_000) + `],"a":"kept"}`,
	} {
		key := put(t, s, fmt.Sprint(i), body)
		got, err := s.Get(t.Context(), table.Records, []table.Key{key})
		must(t, err)
		if string(got[0].Body) != body {
			t.Errorf("wrote %.200s, and read %.200s", body, got[0].Body)
		}
	}
	var kept, copies int
	query := spell(`SELECT count(*) FILTER (WHERE body->>'a' = 'kept'), count(exact) FROM {schema}.{table}`, s.config.schema, table.Records)
	must(t, s.pool.QueryRow(t.Context(), query).Scan(&kept, &copies))
	if kept != 4 || copies != 4 {
		t.Errorf("%d bodies can be queried, and %d are stored twice", kept, copies)
	}
}
