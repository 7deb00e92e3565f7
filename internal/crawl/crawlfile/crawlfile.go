// Package crawlfile reads and validates crawl files. Whatever can be known to
// be wrong before a request is an *Error that names the line and the way out.
package crawlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"trawl/internal/crawl"
)

// Error is a fault in a crawl file, or in a file that it names.
type Error struct {
	Path string
	// Line is zero when the fault is with the file as a whole.
	Line    int
	Message string
	// Err is the cause when a file could not be read.
	Err error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Path + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Message)
}

func (e *Error) Unwrap() error { return e.Err }

// Loader reads crawl files.
type Loader struct {
	// Software is the User-Agent of a crawl that sets none. Empty is "trawl".
	Software string
	// CheckSource reports whether a source's selectors compile. Nil accepts them all,
	// so that a program that never extracts need not link the extractor.
	CheckSource func(crawl.Source) error
	// CheckWhen does the same for an output's condition on the events of a type, or of all types if that is empty.
	CheckWhen func(condition string, c *crawl.Crawl, recordType string) error
	// CheckRule does the same for a rule's expressions. Its error is a *crawl.ExpressionError.
	CheckRule func(*crawl.Rule) error
}

// Load reads the crawl file at path, and the files that it names.
func (l Loader) Load(path string) (*crawl.Crawl, error) {
	return l.load(path, besideFile(path))
}

// Parse reads text as if it were the crawl file at path.
func (l Loader) Parse(path string, text []byte) (*crawl.Crawl, error) {
	return l.parse(path, text, besideFile(path))
}

// Secrets returns every secret that crawling needs, sorted, each once.
func Secrets(c *crawl.Crawl) []string {
	names := []string{c.Browser}
	for _, shard := range c.Shards {
		for _, values := range []map[string]crawl.Value{shard.Headers, shard.Cookies} {
			for _, value := range values {
				names = append(names, value.Secret)
			}
		}
	}
	for _, pool := range c.Pools {
		names = append(names, pool.Proxy.Secret)
		for _, account := range pool.Accounts {
			names = append(names, account.Secret)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// locator finds a file by the name that the crawl file gives it.
type locator func(name string) string

func besideFile(path string) locator {
	return func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
}

func (l Loader) load(path string, locate locator) (*crawl.Crawl, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		message := "cannot read the crawl file: " + cause(err)
		if errors.Is(err, fs.ErrNotExist) {
			message += nearFile(path, "; `trawl init URL` writes one")
		}
		return nil, &Error{Path: path, Message: message, Err: err}
	}
	return l.parse(path, text, locate)
}

func (l Loader) parse(path string, text []byte, locate locator) (*crawl.Crawl, error) {
	r := &reader{path: path, locate: locate, checkSource: l.CheckSource, checkWhen: l.CheckWhen, checkRule: l.CheckRule, crawl: defaults(path, cmp.Or(l.Software, "trawl"))}
	if root := r.document(text); r.err == nil {
		r.top(root)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r.crawl, nil
}

// cause drops the operation and the path, which the message already names.
func cause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	return err.Error()
}

// nearFile suggests a file beside the missing one, or else returns otherwise.
func nearFile(path, otherwise string) string {
	entries, _ := os.ReadDir(filepath.Dir(path)) // An unreadable folder only costs the hint.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	base := filepath.Base(path)
	near := nearest(base, names)
	if slices.Contains(names, base+".yaml") {
		near = base + ".yaml"
	}
	if near == "" || near == base {
		return otherwise
	}
	return fmt.Sprintf("; did you mean %q?", near)
}
