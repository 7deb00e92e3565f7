package emulator

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// PostgresPassword is the password in the URL that Postgres returns.
	PostgresPassword = "pg-test-password"
	nobody           = 65534
)

// Postgres starts an empty PostgreSQL server that asks for a password, and returns its URL.
func Postgres(t T) string {
	t.Helper()
	return StartPostgres(t, "-F").URL
}

// StartPostgres is Postgres for a test that restarts the server. The options are those of the
// postgres command; without -F it syncs each commit to disk.
func StartPostgres(t T, options ...string) *Server {
	t.Helper()
	bin, dir := postgresBin(t), unprivilegedDir(t)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir = dir
		return Unprivileged(cmd)
	}
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(PostgresPassword), 0o644); err != nil {
		t.Fatalf("prepare PostgreSQL: %v", err)
	}
	initdb := command("initdb", "--pgdata=data", "--username=trawl", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	s := &Server{
		t: t,
		command: func(port string) *exec.Cmd {
			return command("postgres", append([]string{"-D", "data", "-h", loopback, "-p", port, "-k", ""}, options...)...)
		},
		// SIGQUIT is the quickest stop that still frees the server's shared memory. The next start recovers as from a crash.
		crash: syscall.SIGQUIT,
		ready: func() { awaitReady(t, filepath.Join(dir, "data", "postmaster.pid")) },
	}
	s.Start()
	s.URL = postgresURL(s.Address)
	return s
}

func postgresURL(address string) string {
	return "postgres://trawl:" + PostgresPassword + "@" + address + "/postgres?sslmode=disable"
}

// PgBouncer puts a pooler in transaction mode before a server from StartPostgres, and returns its URL.
// It takes turns among two connections, so whatever a client leaves in a session is soon missed.
func PgBouncer(t T, postgres *Server) string {
	t.Helper()
	dir := unprivilegedDir(t)
	_, serverPort, _ := net.SplitHostPort(postgres.Address)
	program := installed(t, "pgbouncer", "/usr/sbin/pgbouncer")
	return postgresURL(Serve(t, func(port string) *exec.Cmd {
		settings := fmt.Sprintf(pgBouncerSettings, loopback, serverPort, port)
		err := errors.Join(
			os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(settings), 0o644),
			os.WriteFile(filepath.Join(dir, "users"), []byte(`"trawl" "`+PostgresPassword+`"`+"\n"), 0o644),
		)
		if err != nil {
			t.Fatalf("prepare PgBouncer: %v", err)
		}
		cmd := exec.Command(program, "pgbouncer.ini")
		cmd.Dir = dir
		return Unprivileged(cmd)
	}))
}

const pgBouncerSettings = `[databases]
postgres = host=%[1]s port=%[2]s
[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_login_retry = 1
`

// Unprivileged makes the command run as nobody when the tests run as root.
func Unprivileged(cmd *exec.Cmd) *exec.Cmd {
	if os.Geteuid() == 0 {
		runAs(cmd, nobody)
	}
	return cmd
}

// unprivilegedDir makes a folder for the user nobody. TempDir will not do, as no other user may enter it.
func unprivilegedDir(t T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "trawl-postgres-")
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		t.Fatalf("prepare PostgreSQL: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func postgresBin(t T) string {
	t.Helper()
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1])
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		t.Fatalf("PostgreSQL's server is not installed: run `make tools`")
	}
	return filepath.Dir(initdb)
}

// awaitReady reads the status as pg_ctl does: the server listens before it takes logins.
func awaitReady(t T, pidFile string) {
	t.Helper()
	for deadline := time.Now().Add(startLimit); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if status, _ := os.ReadFile(pidFile); strings.Contains(string(status), "\nready") {
			return
		}
	}
	t.Fatalf("PostgreSQL did not become ready in %v", startLimit)
}
