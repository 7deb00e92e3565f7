package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"

	"trawl/internal/port/table"
)

const (
	// keepFiles is how long the files of a worker that did not end cleanly are kept.
	keepFiles = 30 * 24 * time.Hour
	// lockWait outlasts a command that holds the lock for an instant, to see whether a run is alive.
	lockWait, lockRetry = 300 * time.Millisecond, 20 * time.Millisecond
	crashSuffix         = ".crash"
	// machineSuffix ends the file that names a lock's machine. Machines can share a home folder, and not see each other's locks in it.
	machineSuffix = ".machine"
)

// ErrRunning means that another process has the state to itself.
var ErrRunning = errors.New("another run is under way")

// Presence shows other processes on this machine that a worker is alive, by a file lock
// that ends with its process. A restart can then take over a dead worker's leases
// without waiting for them to expire.
type Presence struct {
	// Holder is this worker's name in its leases.
	Holder string
	// Alone is set when no other worker can be using the state.
	Alone bool
	// CrashLog is the file that is not empty if this worker crashed. Only a crash counts
	// against the pages in flight; a kill is not their fault.
	CrashLog string

	// lock is nil if none could be taken.
	lock *flock.Flock
	// afterCrash is set when the worker is alone, and the one before it crashed.
	afterCrash bool
}

// Announce makes a worker known among others, by a new lock in dir. If it can't take
// one, the worker's leases are left to expire when it dies.
func Announce(dir string) *Presence {
	holder := "run-" + table.NewID()
	p := &Presence{Holder: holder, CrashLog: filepath.Join(dir, holder+crashSuffix)}
	_ = os.MkdirAll(dir, 0o700)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keepFiles {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	lock := flock.New(filepath.Join(dir, holder))
	if locked, _ := lock.TryLock(); locked {
		p.lock = lock
		// Without the name, nothing is known of this worker once it dies.
		_ = os.WriteFile(lock.Path()+machineSuffix, []byte(machine()), 0o600)
	} else {
		_ = os.Remove(lock.Path())
	}
	return p
}

// Exclude makes this the only worker, by a lock on the file that is named base with ".lock" added.
func Exclude(ctx context.Context, base string) (*Presence, error) {
	lock := flock.New(base+".lock", flock.SetPermissions(0o600))
	brief, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	locked, err := lock.TryLockContext(brief, lockRetry)
	switch {
	case locked:
		return &Presence{Holder: "run-" + table.NewID(), Alone: true, CrashLog: base + crashSuffix, lock: lock, afterCrash: crashed(base)}, nil
	case brief.Err() != nil:
		return nil, ErrRunning
	}
	return nil, err
}

// Excluded reports whether a live process has called Exclude with this base.
func Excluded(base string) bool {
	held, err := locked(base + ".lock")
	return held && !errors.Is(err, os.ErrNotExist)
}

// LogCrashes has the Go runtime write this process's crash to CrashLog. Where that
// file can't be made, a crash is taken for a kill.
func (p *Presence) LogCrashes() {
	if file, err := os.OpenFile(p.CrashLog, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		_ = file.Close()
	}
}

// Fate implements frontier.Fate. Nothing is known of a holder on another machine, since silence
// does not tell a dead worker from a slow one. Its leases are left to expire.
func (p *Presence) Fate(holder string) (dead, blame bool) {
	if holder == p.Holder {
		return false, false
	}
	if p.Alone {
		return true, p.afterCrash
	}
	path := filepath.Join(filepath.Dir(p.CrashLog), filepath.Base(holder))
	if name, _ := os.ReadFile(path + machineSuffix); len(name) == 0 || string(name) != machine() {
		return false, false
	}
	held, err := locked(path)
	dead = err == nil && !held
	return dead, dead && crashed(path)
}

// Close ends the presence. Unless the worker ended cleanly its files stay, since its leases may too.
func (p *Presence) Close(clean bool) {
	if p.lock == nil {
		return
	}
	if clean {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_ = os.Remove(p.CrashLog)
	}
	_ = p.lock.Unlock()
	if clean && !p.Alone {
		_ = os.Remove(p.lock.Path())
		_ = os.Remove(p.lock.Path() + machineSuffix)
	}
}

// machine is empty if this one has no name.
func machine() string {
	name, _ := os.Hostname()
	return name
}

func crashed(base string) bool {
	info, err := os.Stat(base + crashSuffix)
	return err == nil && info.Size() > 0
}

// locked reports whether a live process holds the lock file. It is an error if there is no such file.
func locked(path string) (bool, error) {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	return !free, errors.Join(err, probe.Unlock())
}
