package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"trawl/internal/port/table"
)

var errForeign = errors.New("it is another program's database: choose another folder with --state")

// code is SQLite's primary result code, or zero for any other error.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func isBusy(err error) bool { return code(err) == codes.SQLITE_BUSY }

func cannotWrite(err error) bool {
	c := code(err)
	return c == codes.SQLITE_READONLY || c == codes.SQLITE_CANTOPEN || c == codes.SQLITE_FULL || c == codes.SQLITE_IOERR
}

// explain names the file, the cause and the way out.
func (s *Store) explain(err error) error {
	const resume = "then run again; nothing that was stored is lost"
	switch c := code(err); {
	case err == nil:
		return nil
	case c == codes.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%s: the disk is full: free some space, %s", s.path, resume)
	case c == codes.SQLITE_IOERR:
		return fmt.Errorf("%s: the disk is full, over a quota or failing (%w): free some space, %s", s.path, err, resume)
	case c == codes.SQLITE_READONLY, errors.Is(err, syscall.EROFS), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s: the disk or folder is read-only, or another user's: make it writable, or choose another with --state", s.path)
	case c == codes.SQLITE_CANTOPEN:
		return fmt.Errorf("%s: cannot open it: check that it is a file and that its folder is not read-only, or choose another with --state", s.path)
	case c == codes.SQLITE_CORRUPT, c == codes.SQLITE_NOTADB:
		return fmt.Errorf("%s: the file is damaged, or is not trawl's: restore it from a backup, or move it away to crawl afresh", s.path)
	case c == codes.SQLITE_BUSY:
		return fmt.Errorf("%s: another process has kept it locked for %v: %w", s.path, busyTimeout, table.ErrThrottled)
	default:
		return fmt.Errorf("%s: %w", s.path, err)
	}
}
