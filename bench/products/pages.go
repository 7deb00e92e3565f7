package main

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"trawl/internal/extract"
	"trawl/internal/web/weburl"
)

// labels say what a page is. Any one of a field's values is right, and a field
// without values must be absent. An empty Kind stands for "product".
type labels struct {
	URL, Kind                      string
	Price, SKU, GTIN, Availability []string
}

type page struct {
	name   string
	labels labels
	// partlyLabelled is set where a field without labels is unknown, not absent.
	partlyLabelled bool
	response       extract.Response
	// record is the first that the preset gave, or nil.
	record *extract.Record
}

// isHeldOut picks a third of all hosts by their names, so that the split is settled before anyone reads a page.
func (p *page) isHeldOut() bool {
	host := strings.TrimPrefix(p.response.URL.Hostname(), "www.")
	return sha256.Sum256([]byte(host))[0]%3 == 0
}

// readFolder reads the labels in a folder's one JSON file, and the pages in its html folder.
func readFolder(folder string) ([]*page, error) {
	files, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	if len(files) != 1 {
		return nil, fmt.Errorf("%s has %d JSON files; it needs one, with the labels", folder, len(files))
	}
	text, err := os.ReadFile(files[0])
	if err != nil {
		return nil, err
	}
	var byName map[string]labels
	if err := json.Unmarshal(text, &byName); err != nil {
		return nil, fmt.Errorf("%s: %w", files[0], err)
	}
	if len(byName) == 0 {
		return nil, fmt.Errorf("%s labels no page", files[0])
	}
	var pages []*page
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		address, err := weburl.Parse(byName[name].URL)
		if err != nil {
			return nil, fmt.Errorf("%s: url of %s: %w", files[0], name, err)
		}
		body, err := readBody(filepath.Join(folder, "html", name+".html"))
		if err != nil {
			return nil, err
		}
		// A page that was saved as UTF-8 often still names its old charset.
		header := http.Header{"Content-Type": {"text/html"}}
		if utf8.Valid(body) {
			header.Set("Content-Type", "text/html; charset=utf-8")
		}
		pages = append(pages, &page{name: name, labels: byName[name], response: extract.Response{URL: address, Header: header, Body: body, Explain: true}})
	}
	return pages, nil
}

// readBody reads a page, or the same name with .gz after it if there is such a file.
func readBody(path string) ([]byte, error) {
	file, err := os.Open(path + ".gz")
	if err != nil {
		return os.ReadFile(path)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s.gz: %w", path, err)
	}
	return io.ReadAll(unzipped)
}
