package crawlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	secretPattern = regexp.MustCompile(`^(env:[A-Za-z_][A-Za-z0-9_]*|secretsmanager:[A-Za-z0-9/_+=.@:!-]+)$`)
)

// reader fills in a crawl from nodes. It keeps the first fault and goes on with zero values, so that its methods need not return
// errors.
type reader struct {
	path   string
	locate locator
	crawl  *crawl.Crawl
	err    *Error
	// checkSource, checkWhen and checkRule are the Loader's, and may be nil.
	checkWhen   func(string, *crawl.Crawl, string) error
	checkSource func(crawl.Source) error
	checkRule   func(*crawl.Rule) error
	// columns are the names that a seed source can read.
	columns []string
}

func (r *reader) fail(n *node, format string, args ...any) {
	r.failAt(n.line, format, args...)
}

func (r *reader) failAt(line int, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{Path: r.path, Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

func (r *reader) warn(n *node, format string, args ...any) {
	warning := fmt.Sprintf("%s:%d: %s", r.path, n.line, fmt.Sprintf(format, args...))
	// An alias is read once for each use.
	if !slices.Contains(r.crawl.Warnings, warning) {
		r.crawl.Warnings = append(r.crawl.Warnings, warning)
	}
}

// label names a value in a message.
func (n *node) label() string {
	if n.key == "" {
		return "a crawl file"
	}
	return n.key
}

// need returns the value of a key that the mapping must have.
func (r *reader) need(n *node, key, what string) *node {
	if n != nil && !n.has(key) {
		r.fail(n, "%s needs a value for %q", what, key)
		return nil
	}
	return n.get(key)
}

// list returns a list's entries, less the blank ones. A single value is a list of one.
func (r *reader) list(n *node) []*node {
	if n.absent() {
		return nil
	}
	if n.kind != list {
		return []*node{n}
	}
	var entries []*node
	for _, item := range n.items {
		if !item.absent() {
			entry := *item
			entry.key = n.key
			entries = append(entries, &entry)
		}
	}
	return entries
}

// named returns the values of a mapping whose keys the user chooses.
func (r *reader) named(n *node, example string) []*node {
	if n.absent() {
		return nil
	}
	if n.kind != mapping {
		r.fail(n, "%s must be a mapping, such as %s", n.key, example)
		return nil
	}
	return n.items
}

// verbatim returns a scalar as written. It may be empty, but not missing.
func (r *reader) verbatim(n *node) string {
	switch {
	case n == nil:
		return ""
	case n.kind == null:
		r.fail(n, "%q has no value%s", n.key, commaHint(n.key, n))
	case n.kind != scalar:
		r.fail(n, `%s takes one value, not a list or mapping; quote text that starts with [ or {, or holds ": "`, n.key)
	}
	return n.text
}

// text returns a trimmed scalar, or "" when it is absent.
func (r *reader) text(n *node) string {
	if n.absent() {
		return ""
	}
	text := strings.TrimSpace(r.verbatim(n))
	if text == "" {
		r.fail(n, "%s is empty; give it a value or remove it", n.key)
	}
	return text
}

// name reads a name that becomes part of keys and paths.
func (r *reader) name(n *node, otherwise string) string {
	if n.absent() {
		return otherwise
	}
	name := r.text(n)
	r.checkName(n.line, n.key, name)
	return name
}

func (r *reader) checkName(line int, what, name string) {
	if !namePattern.MatchString(name) {
		r.failAt(line, `%s %q is not a valid name; use up to 64 letters (a to z), digits, "-", "_" and ".", starting with a letter or digit`, what, name)
	}
}

// oneOf reads one of a few words, in any case.
func (r *reader) oneOf(n *node, valid ...string) string {
	if n.absent() {
		return ""
	}
	word := r.text(n)
	for _, v := range valid {
		if strings.EqualFold(word, v) {
			return v
		}
	}
	r.fail(n, "unknown %s %q; %s", n.key, word, suggest(word, valid))
	return ""
}

func (r *reader) boolean(n *node) bool {
	switch word := r.text(n); strings.ToLower(word) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off", "":
	default:
		r.fail(n, "%s must be true or false, not %q", n.key, word)
	}
	return false
}

// secretName reads a reference. It never repeats a bad one, which may be the secret itself.
func (r *reader) secretName(n *node) string {
	if n.absent() {
		return ""
	}
	if n.kind != scalar || !secretPattern.MatchString(n.text) {
		r.fail(n, "secret must be env:NAME or secretsmanager:NAME, with no spaces; it says where the secret is kept, and never holds it")
	}
	return n.text
}

// value reads text, or {secret: NAME}.
func (r *reader) value(n *node) crawl.Value {
	if n.is(mapping) {
		return crawl.Value{Secret: r.secretName(r.need(r.section(n, secretKeys), "secret", n.key))}
	}
	text := strings.TrimSpace(r.verbatim(n))
	if secretPattern.MatchString(text) {
		r.warn(n, "%s is sent as written; to read a secret, write {secret: %s}", n.key, text)
	}
	return crawl.Value{Text: text}
}

func (r *reader) regexp(n *node) *regexp.Regexp {
	if n.absent() || r.text(n) == "" {
		return nil
	}
	pattern := strings.TrimSuffix(n.text, "\n")
	re, err := regexp.Compile(pattern)
	if err != nil {
		r.fail(n, "%s %q is not a regular expression: %s%s", n.key, pattern,
			strings.TrimPrefix(err.Error(), "error parsing regexp: "), regexpHint(pattern))
	}
	return re
}

func regexpHint(pattern string) string {
	for _, around := range []string{"(?=", "(?!", "(?<=", "(?<!"} {
		if strings.Contains(pattern, around) {
			return "; trawl uses RE2, which has no look-ahead or look-behind"
		}
	}
	if strings.HasPrefix(pattern, "*") || strings.Contains(pattern, "**") {
		return `; write .* for "anything"`
	}
	return `; put \ before a character that stands for itself`
}

// pathPattern reads a regular expression that is tried on path and query.
func (r *reader) pathPattern(n *node) *crawl.Pattern {
	if !n.absent() && !n.quoted && (n.says("true") || n.says("false")) {
		r.fail(n, "%s takes regular expressions, not %s; '^/' matches every page", n.key, n.text)
	}
	re := r.regexp(n)
	if re != nil && strings.HasPrefix(strings.TrimPrefix(re.String(), "^"), "http") && strings.Contains(re.String(), "://") {
		r.warn(n, "%s is tried on a URL's path and query only, such as /p/1?size=9; leave out the scheme and host", n.key)
	}
	return crawl.NewPattern(re)
}

func (r *reader) pathPatterns(n *node) []*crawl.Pattern {
	var patterns []*crawl.Pattern
	for _, entry := range r.list(n) {
		patterns = append(patterns, r.pathPattern(entry))
	}
	return patterns
}

// file reads a short file that the crawl file names.
func (r *reader) file(n *node) (name string, data []byte, ok bool) {
	name, file, ok := r.open(n)
	if !ok {
		return "", nil, false
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(file)
	if err != nil {
		r.fail(n, "cannot read %s %s: %s", n.key, file.Name(), cause(err))
	}
	return name, data, err == nil
}

// open opens a file that the crawl file names.
func (r *reader) open(n *node) (name string, file *os.File, ok bool) {
	name = r.text(n)
	if r.err != nil {
		return "", nil, false
	}
	path := r.locate(name)
	file, err := os.Open(path)
	if err != nil {
		hint := ""
		if errors.Is(err, fs.ErrNotExist) {
			hint = nearFile(path, "; paths are relative to the crawl file")
		}
		r.fail(n, "cannot read %s %s: %s%s", n.key, path, cause(err), hint)
		r.err.Err = err
		return "", nil, false
	}
	if !slices.Contains(r.crawl.Files, name) {
		r.crawl.Files = append(r.crawl.Files, name)
	}
	return name, file, true
}
