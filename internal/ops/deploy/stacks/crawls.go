package stacks

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/extract"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/deploy"
)

// loadCrawls reads a crawl file or a folder of them, and reports the faults of all.
func loadCrawls(path string, notes io.Writer) ([]*crawl.Crawl, error) {
	files, err := crawlFiles(path)
	if err != nil {
		return nil, err
	}
	var crawls []*crawl.Crawl
	var faults []error
	named := map[string]string{}
	for _, file := range files {
		c, err := crawlfile.Loader{CheckSource: extract.Check, CheckWhen: expression.CheckWhen, CheckRule: expression.CheckRule}.Load(file)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		for _, warning := range append(deploy.Unused(c), c.Warnings...) {
			fmt.Fprintln(notes, "warning:", warning)
		}
		if first, taken := named[c.Name]; taken {
			faults = append(faults, fmt.Errorf("%s: %s is named %q too, and the two would share their state; rename one", file, first, c.Name))
		}
		named[c.Name] = file
		faults = append(faults, deploy.Unfit(c)...)
		crawls = append(crawls, c)
	}
	return crawls, errors.Join(append(faults, checkLakeTables(crawls))...)
}

func crawlFiles(path string) ([]string, error) {
	const wayOut = "put one in crawls/ (`trawl init URL` writes one), or name a file or a folder with -c crawls=PATH"
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("no crawl file: %w; %s", err, wayOut)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fmt.Errorf("list the crawl files: %w", err)
	}
	var files []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		// Editors leave hidden copies beside the files that they have open.
		hidden := strings.HasPrefix(entry.Name(), ".")
		if (extension == ".yaml" || extension == ".yml") && !hidden && !entry.IsDir() {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no crawl file (*.yaml or *.yml); %s", path, wayOut)
	}
	return files, nil
}
