package worker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"trawl/internal/port/table"
)

// Presence shows other workers on this machine that this one is alive, by a lock
// that ends with its process. A restart after a kill then takes over the dead
// worker's leases without waiting for them to expire.
type Presence struct {
	// Holder is this worker's name.
	Holder string
	dir    string
	lock   *flock.Flock
}

// Announce takes a new lock in dir. Where it can't, leases are simply left to expire.
func Announce(dir string) *Presence {
	p := &Presence{Holder: "run-" + table.NewID(), dir: dir}
	if os.MkdirAll(dir, 0o700) != nil {
		return p
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	lock := flock.New(filepath.Join(dir, p.Holder))
	if locked, _ := lock.TryLock(); locked {
		p.lock = lock
	} else {
		_ = os.Remove(lock.Path())
	}
	return p
}

// Fate implements frontier.Fate. A kill is not the page's fault.
func (p *Presence) Fate(holder string) (dead, blame bool) {
	if holder == p.Holder {
		return false, false
	}
	held, err := Locked(filepath.Join(p.dir, filepath.Base(holder)))
	return err == nil && !held, false
}

// Close ends the presence. The file stays only if leases may be left behind.
func (p *Presence) Close(clean bool) {
	if p.lock == nil {
		return
	}
	_ = p.lock.Unlock()
	if clean {
		_ = os.Remove(p.lock.Path())
	}
}

// Locked reports whether a live process has the lock file. It is an error if there is no such file.
func Locked(path string) (bool, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	return !free, errors.Join(err, probe.Unlock())
}
