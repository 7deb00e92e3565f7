package export

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"trawl/internal/crawl"
	"trawl/shared"
)

// Folder writes a Markdown file for each record. It deletes nothing, and replaces only the files of the same records.
type Folder struct {
	// Written counts the files.
	Written int

	// dir ends in a slash.
	dir      string
	crawl    *crawl.Crawl
	versions bool
}

// MarkdownFolder creates dir unless it exists. With versions, each version of a record has a file of its own.
func MarkdownFolder(dir string, c *crawl.Crawl, versions bool) (*Folder, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("cannot write into %s: it is a file, and Markdown needs a folder", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fileError(dir, err)
	}
	dir = strings.TrimRight(dir, "/") + "/"
	clearPartials(dir)
	return &Folder{dir: dir, crawl: c, versions: versions}, nil
}

// Write makes a file whole or not at all. It replaces a symbolic link, where writing through it could lead out of the folder.
func (f *Folder) Write(r shared.Record) error {
	text, err := markdownOf(f.crawl, r)
	if err != nil {
		return err
	}
	path := f.dir + f.fileName(r)
	file, unlock, err := createPartial(f.dir, 0o666)
	if err != nil {
		return fileError(path, err)
	}
	defer func() { _ = unlock() }()
	// Waiting for the disk after each of a million files would take hours, and an export can be repeated.
	_, err = file.Write(text)
	err = cmp.Or(err, file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fileError(path, err)
	}
	f.Written++
	return nil
}

// Close implements Sink.
func (f *Folder) Close() error { return nil }

// These bound a name's parts in bytes. The whole leaves over half of Windows's 260 characters to the folder.
const (
	maxLabel  = 16
	maxIDPart = 56
)

// fileName is readable parts and then a digest. The digest alone keeps records apart, so a name depends on no other
// record and on no disk's idea of case. A name has one dot and a hyphen before it, so it is no device's, such as CON.
func (f *Folder) fileName(r shared.Record) string {
	identity := []string{f.crawl.Name, r.Type, r.ID, r.Geo, r.Pool}
	parts := []string{cmp.Or(slug(r.Type, maxLabel), "record"), slug(readableID(r.ID), maxIDPart)}
	if r.Geo != crawl.Default {
		parts = append(parts, slug(r.Geo, maxLabel))
	}
	if f.versions {
		// Two regions can each make a version of one number.
		identity, parts = append(identity, r.LastChanged), append(parts, "v"+strconv.Itoa(r.Version))
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%+q", identity))
	parts = append(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), fmt.Sprintf("%x", digest[:8]))
	return strings.Join(parts, "-") + ".md"
}

// readableID is the part of a URL that tells pages apart, or any other ID as it is.
func readableID(id string) string {
	u, err := url.Parse(id)
	if err != nil || u.Host == "" {
		return id
	}
	return cmp.Or(strings.Trim(u.Path+" "+u.RawQuery, "/ "), u.Host)
}

var notInSlug = regexp.MustCompile(`[^\pL\pM\pN]+`)

// slug keeps a text's letters and digits, and of a long one the end.
func slug(text string, maxBytes int) string {
	text = notInSlug.ReplaceAllString(norm.NFC.String(strings.ToLower(text)), "-")
	return strings.Trim(strings.ToValidUTF8(text[max(0, len(text)-maxBytes):], ""), "-")
}
