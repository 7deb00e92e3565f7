package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"trawl/internal/testing/emulator"
)

// storeUsage is what a store has counted so far.
type storeUsage struct {
	// bytes is on disk, or for Redis in memory.
	bytes int64
	// calls is PostgreSQL's transactions and Redis's scripts, each of which is one round trip.
	calls int64
	cpu   time.Duration
}

func (u storeUsage) plus(v storeUsage) storeUsage {
	return storeUsage{u.bytes + v.bytes, u.calls + v.calls, u.cpu + v.cpu}
}

func (u storeUsage) minus(v storeUsage) storeUsage {
	return storeUsage{u.bytes - v.bytes, u.calls - v.calls, u.cpu - v.cpu}
}

// storeKind is one way to keep a crawl's state.
type storeKind struct {
	name    string
	workers []int
	// start gives the crawl an empty store, and returns what reads its usage.
	start func(*bench, *crawl) func() storeUsage
}

func storeKinds() []storeKind {
	shared := []int{1, severalWorkers}
	return []storeKind{
		{"SQLite", []int{1}, onSQLite},
		{"PostgreSQL", shared, onPostgres},
		{"Redis", shared, func(b *bench, c *crawl) func() storeUsage { return onRedis(b, c, "--state") }},
		{"PostgreSQL, queue in Redis", shared, func(b *bench, c *crawl) func() storeUsage {
			durable, queue := onPostgres(b, c), onRedis(b, c, "--frontier")
			return func() storeUsage { return durable().plus(queue()) }
		}},
	}
}

func onSQLite(b *bench, c *crawl) func() storeUsage {
	return func() (u storeUsage) {
		files, err := filepath.Glob(filepath.Join(filepath.Dir(c.file), ".trawl", "*.db*"))
		b.must(err)
		for _, file := range files {
			info, err := os.Stat(file)
			b.must(err)
			u.bytes += info.Size()
		}
		return u
	}
}

func onPostgres(b *bench, c *crawl) func() storeUsage {
	server := emulator.StartPostgres(b)
	c.flags = append(c.flags, "--state", server.URL)
	conn, err := pgx.Connect(b.ctx, server.URL)
	b.must(err)
	b.Cleanup(func() { _ = conn.Close(b.ctx) })
	return func() (u storeUsage) {
		// A connection reports its transactions, and its process its CPU time, as it ends.
		b.await("the workers' connections to end", time.Minute, func() bool {
			var open int
			b.must(conn.QueryRow(b.ctx, `SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'`).Scan(&open))
			return open == 1
		})
		b.must(conn.QueryRow(b.ctx, `SELECT pg_database_size(datid), xact_commit FROM pg_stat_database WHERE datname = current_database()`).Scan(&u.bytes, &u.calls))
		u.cpu = familyCPU(server.PID())
		return u
	}
}

func onRedis(b *bench, c *crawl, flag string) func() storeUsage {
	server := emulator.StartRedis(b, "--appendonly", "yes")
	c.flags = append(c.flags, flag, server.URL)
	return func() (u storeUsage) {
		info := fmt.Sprint(server.Do("INFO", "everything"))
		after := func(label string) (n int64) {
			_, rest, _ := strings.Cut(info, "\n"+label)
			_, _ = fmt.Sscanf(rest, "%d", &n) // A command that was never sent has no line.
			return n
		}
		return storeUsage{
			bytes: after("used_memory:") - after("mem_not_counted_for_evict:"),
			calls: after("cmdstat_evalsha:calls=") + after("cmdstat_eval:calls="), cpu: familyCPU(server.PID()),
		}
	}
}

// familyCPU is the CPU time of a process and its children, living or ended. It is zero except on Linux.
func familyCPU(pid int) (total time.Duration) {
	// These are positions in /proc/PID/stat after the command's name, and times there are in hundredths of a second.
	const parent, firstTime, endOfTimes, tick = 1, 11, 15, 10 * time.Millisecond
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // A process may end meanwhile.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) < endOfTimes || fields[parent] != strconv.Itoa(pid) && file != fmt.Sprintf("/proc/%d/stat", pid) {
			continue
		}
		for _, field := range fields[firstTime:endOfTimes] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
