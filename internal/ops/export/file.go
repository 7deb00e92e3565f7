package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is the longest chain of symbolic links that Linux follows.
const maxLinks = 40

// ToFile gives path what write produces, whole or not at all. A file that it replaces
// keeps its mode and the symbolic links to it. A pipe or a device, "-" and
// /dev/stdout among them, cannot be replaced and gets the bytes as they come.
func ToFile(path string, write func(io.Writer) error) error {
	if path == "-" || path == "/dev/stdout" {
		return write(os.Stdout)
	}
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError(path, err)
	}
	target, descriptor := resolveLinks(path)
	if info == nil {
		return replace(path, target, nil, write)
	}
	// Opening the file first refuses a read-only one, which a rename would replace.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return fileError(path, err)
	}
	if descriptor || !info.Mode().IsRegular() {
		return cmp.Or(write(userFile{file, path}), fileError(path, file.Close()))
	}
	_ = file.Close()
	return replace(path, target, info, write)
}

// resolveLinks returns where a chain of symbolic links ends, whether or not a file is there.
// descriptor is set if the chain leads to a file that the shell has opened, such as /dev/fd/3.
func resolveLinks(path string) (target string, descriptor bool) {
	for range maxLinks {
		if strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
			return path, true
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			// Cleaning this would misread a ".." that follows a linked folder.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return path, false
}

// replace writes a temporary file beside target and renames it. old is nil if target does not exist.
func replace(path, target string, old fs.FileInfo, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	dir, _ := filepath.Split(target)
	clearPartials(dir)
	file, unlock, err := createPartial(dir, mode)
	if err != nil {
		return fileError(path, err)
	}
	defer func() { _ = unlock() }()
	defer os.Remove(file.Name())
	defer file.Close()
	if old != nil {
		// The umask may have narrowed it. Some file systems have no modes.
		_ = file.Chmod(mode)
	}
	if err := write(userFile{file, path}); err != nil {
		return err
	}
	if err := cmp.Or(file.Sync(), file.Close()); err != nil {
		return fileError(path, err)
	}
	return fileError(path, os.Rename(file.Name(), target))
}

// userFile reports errors under the user's path, not the temporary file's.
type userFile struct {
	file *os.File
	path string
}

func (f userFile) Write(data []byte) (int, error) {
	written, err := f.file.Write(data)
	return written, fileError(f.path, err)
}

func fileError(path string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: its folder does not exist: create it, or choose another path", path)
	}
	return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
