package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob"
	"trawl/internal/port/blob/disk"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/table"
	"trawl/internal/state/content"
)

const s3Scheme = "s3://"

// Files is where a state outside AWS keeps archives, files and long texts.
type Files struct {
	// Folder has them, or if there is a Bucket, those from before that was chosen.
	Folder string `json:"folder,omitempty"`
	Bucket string `json:"bucket,omitempty"`
	// Prefix is empty or ends with a slash.
	Prefix string `json:"prefix,omitempty"`
	// Default is set if trawl has picked the folder, for a state in a server.
	Default bool `json:"default,omitempty"`
	// Chosen is set if --files has ever named the place.
	Chosen bool `json:"-"`
}

// UnsharedWarning is for a shared state whose files stay on one machine. flag is the one that names another place.
func (f Files) UnsharedWarning(flag string) string {
	return fmt.Sprintf("warning: archives and files go to %s on this machine, where other machines can't read them; %s s3://BUCKET/FOLDER shares them", f.Folder, flag)
}

var s3Place = regexp.MustCompile(`^s3://([a-z0-9][a-z0-9.-]{1,61}[a-z0-9])((?:/[\w.=-]+)*)/?$`)

func parseFiles(flag string) (Files, error) {
	if parts := s3Place.FindStringSubmatch(flag); parts != nil {
		return Files{Bucket: parts[1], Prefix: strings.TrimPrefix(parts[2]+"/", "/"), Chosen: true}, nil
	}
	if strings.Contains(flag, "://") || strings.HasPrefix(flag, "s3:") {
		return Files{}, errors.New("it takes a folder, or s3://BUCKET/FOLDER with letters, digits and . _ = - in the names")
	}
	folder, err := filepath.Abs(flag)
	return Files{Folder: folder, Chosen: true}, err
}

// placeFiles returns the place that --files names, which a writer notes in the state, or else the one that was noted.
// Without either, the files go to folder. A state in a server notes that default too: the folder is named after the server's
// address, and another spelling of the address must still find it.
func (b beside) placeFiles(ctx context.Context, c *crawl.Crawl, access Access, tables table.Store, folder string, inServer bool) (Files, error) {
	notes := table.Of[Files]{Store: table.Retrying{Store: tables}, Table: table.Control}
	row, err := notes.Update(ctx, placeKey(c, "files"), func(row *table.Row[Files]) (bool, error) {
		row.Value.Chosen = row.Exists() && !row.Value.Default
		noted := row.Value
		if b.files.Chosen {
			row.Value = b.files
		}
		if row.Value.Folder == "" {
			row.Value.Folder = noted.Folder
		}
		if row.Value.Folder == "" && inServer {
			row.Value.Folder, row.Value.Default = folder, !row.Value.Chosen
		}
		if access == Reading || row.Value == noted {
			return false, nil
		}
		return true, checkMoved(c, cmp.Or(noted.Folder, folder), b.files.Folder)
	})
	if err != nil {
		return Files{}, err
	}
	if row.Value.Folder == "" {
		row.Value.Folder = folder
	}
	return row.Value, nil
}

// checkMoved refuses a new folder while the crawl's files are still in the old one. Items hold their paths relative to the folder,
// so none would be found.
func checkMoved(c *crawl.Crawl, from, to string) error {
	parts := []string{content.Prefix + c.Name, deploy.ArchivePrefix + c.Name}
	for _, part := range parts {
		if to != "" && holdsFile(filepath.Join(from, part)) && !holdsFile(filepath.Join(to, part)) {
			return fmt.Errorf("crawl %s has files in %s, and would not find them in %s: stop its workers, move %s there, and run again",
				c.Name, from, to, strings.Join(parts, " and "))
		}
	}
	return nil
}

// holdsFile looks in the folders below too, since a delete leaves some empty ones.
func holdsFile(folder string) bool {
	entries, _ := os.ReadDir(folder) // What can't be listed can't be read either.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !entry.IsDir() || holdsFile(filepath.Join(folder, entry.Name()))
	})
}

// fileStore writes to the crawl's place, and reads from wherever a location says.
type fileStore struct {
	place Files
	local blob.Store
	// bucket is called only for S3, so that a crawl without any needs no AWS settings.
	bucket func() (blob.Store, error)
}

func newFileStore(ctx context.Context, place Files) *fileStore {
	return &fileStore{place: place, local: disk.New(place.Folder), bucket: sync.OnceValues(func() (blob.Store, error) {
		config, err := awsconf.Load(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		return s3.New(config, place.Bucket), nil
	})}
}

func (f *fileStore) Put(ctx context.Context, key string, data []byte) (string, error) {
	if f.place.Bucket == "" {
		return f.local.Put(ctx, key, data)
	}
	bucket, err := f.bucket()
	if err != nil {
		return "", err
	}
	return bucket.Put(ctx, f.place.Prefix+key, data)
}

func (f *fileStore) Get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	if !strings.HasPrefix(location, s3Scheme) {
		return f.local.Get(ctx, location, offset, length)
	}
	bucket, err := f.bucket()
	if err != nil {
		return nil, err
	}
	return bucket.Get(ctx, location, offset, length)
}

func (f *fileStore) Locate(key string) string {
	if f.place.Bucket == "" {
		return f.local.Locate(key)
	}
	return s3Scheme + f.place.Bucket + "/" + f.place.Prefix + key
}

func (f *fileStore) Address(location string) string {
	if strings.HasPrefix(location, s3Scheme) {
		return location
	}
	return f.local.Address(location)
}

func (f *fileStore) Remove(ctx context.Context, folder string, pick func(name string) bool) (int, error) {
	here, err := f.local.Remove(ctx, folder, pick)
	if err != nil || f.place.Bucket == "" {
		return here, err
	}
	bucket, err := f.bucket()
	if err != nil {
		return here, err
	}
	there, err := bucket.Remove(ctx, f.place.Prefix+folder, pick)
	return here + there, err
}
