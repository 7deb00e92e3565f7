package stacks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
)

// bundle fills dir with a folder for each function, which the CDK then zips.
func bundle(ctx context.Context, p plan, binaries binarySource, dir string) error {
	for _, f := range p.functions(p.crawls) {
		root := filepath.Join(dir, f.name)
		for _, c := range p.crawls {
			if err := crawlfile.Bundle(c, filepath.Join(root, deploy.CrawlsDir, c.Name)); err != nil {
				return err
			}
		}
		if err := binaries(ctx, f.name, p.arch, filepath.Join(root, "bootstrap")); err != nil {
			return err
		}
		if err := finishFolder(root); err != nil {
			return fmt.Errorf("pack functions/%s: %w", f.name, err)
		}
	}
	return nil
}

// maxUnzipped is Lambda's limit on a function's files.
const maxUnzipped = 250 << 20

// finishFolder checks the folder's size and lets everyone read it: the zip keeps
// file modes, and Lambda runs as a user who owns none of them.
func finishFolder(root string) error {
	var size int64
	err := filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		size += info.Size()
		if info.IsDir() || path == filepath.Join(root, "bootstrap") {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
	if err == nil && size > maxUnzipped {
		return fmt.Errorf("with the seed lists it is %d MB, and Lambda takes %d; send the longest list with `trawl add --aws` instead",
			size>>20, maxUnzipped>>20)
	}
	return err
}
