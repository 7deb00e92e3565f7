package crawlfile

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"trawl/internal/crawl"
)

// bundledName is the crawl file's name in a bundle.
const bundledName = "crawl.yaml"

// Bundle copies a loaded crawl file, and the files that it reads, into dir.
func Bundle(c *crawl.Crawl, dir string) error {
	if err := copyFile(c.Path, filepath.Join(dir, bundledName)); err != nil {
		return fmt.Errorf("bundle crawl %s: %w", c.Name, err)
	}
	from, to := besideFile(c.Path), inBundle(dir)
	for _, name := range c.Files {
		if err := copyFile(from(name), to(name)); err != nil {
			return fmt.Errorf("bundle crawl %s: %w", c.Name, err)
		}
	}
	return nil
}

// Digest identifies what Bundle would copy. Line ends do not count, as a checkout may change them.
func Digest(c *crawl.Crawl) (string, error) {
	paths := []string{c.Path}
	for _, name := range c.Files {
		paths = append(paths, besideFile(c.Path)(name))
	}
	all := sha256.New()
	for _, path := range paths {
		sum, err := digestLines(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(all, "%x", sum)
	}
	return fmt.Sprintf("%x", all.Sum(nil)[:6]), nil
}

// digestLines hashes a file as if its lines ended in "\n". It reads a line at a time, since a seed list may be long.
func digestLines(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	hash, lines := sha256.New(), bufio.NewReader(file)
	for err == nil {
		var line []byte
		line, err = lines.ReadBytes('\n')
		hash.Write(bytes.Replace(line, []byte("\r\n"), []byte("\n"), 1))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return hash.Sum(nil), nil
}

// LoadBundled reads the crawl that Bundle put in dir. It reads nothing outside dir.
func (l Loader) LoadBundled(dir string) (*crawl.Crawl, error) {
	return l.load(filepath.Join(dir, bundledName), inBundle(dir))
}

// inBundle keeps a file under a digest of its name as written, so that the crawl
// file needs no rewriting, wherever its paths lead and whichever system wrote them.
func inBundle(dir string) locator {
	return func(name string) string {
		sum := sha256.Sum256([]byte(name))
		return filepath.Join(dir, fmt.Sprintf("file-%x", sum[:8]))
	}
}

func copyFile(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	// Lambda runs a function as a user other than its files' owner.
	return os.WriteFile(to, data, 0o644)
}
