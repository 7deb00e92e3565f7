package crawlfile

import (
	"os"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
)

// Saved is when the crawl file, or a file that it reads, was last saved. It tells the newer
// of two versions. It is now if the crawl came from no file, or the clock says later.
func Saved(c *crawl.Crawl) stamp.Time {
	paths, locate := []string{c.Path}, besideFile(c.Path)
	for _, name := range c.Files {
		paths = append(paths, locate(name))
	}
	var saved stamp.Time
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			saved = max(saved, stamp.Of(info.ModTime()))
		}
	}
	return stamp.Earliest(saved, stamp.Now())
}
