package export

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"runtime"

	"github.com/gofrs/flock"
)

// An export writes to a partial file, and holds a lock on it that ends with its process.
// A partial file that nobody has locked is therefore that of a killed export. Windows
// needs no lock, because it refuses to remove a file that is open.

var partialName = regexp.MustCompile(`^\.trawl-[A-Z2-7]{26}\.partial$`)

const needsLock = runtime.GOOS != "windows"

// createPartial makes and locks a new partial file in dir, which is empty or ends in a separator.
func createPartial(dir string, mode fs.FileMode) (file *os.File, unlock func() error, err error) {
	for {
		file, err = os.OpenFile(dir+".trawl-"+rand.Text()+".partial", os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
		if err != nil {
			return nil, nil, err
		}
		lock := flock.New(file.Name(), flock.SetFlag(os.O_WRONLY))
		if needsLock {
			// On a file system without locks this fails, and so does the test that would remove the file.
			_ = lock.Lock()
		}
		if _, err := os.Lstat(file.Name()); !errors.Is(err, fs.ErrNotExist) {
			return file, lock.Unlock, nil
		}
		// Another export removed the file in the instant before it was locked.
		_, _ = lock.Unlock(), file.Close()
	}
}

// clearPartials removes what killed exports left in dir. What it can't remove, it leaves.
func clearPartials(dir string) {
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !partialName.MatchString(entry.Name()) {
			continue
		}
		lock, abandoned := flock.New(dir+entry.Name(), flock.SetFlag(os.O_RDONLY)), true
		if needsLock {
			abandoned, _ = lock.TryRLock()
		}
		if abandoned {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Unlock()
	}
}
