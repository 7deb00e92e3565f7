package backend

import (
	"context"
	"path/filepath"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/port/table/redis"
	"trawl/internal/port/table/remote"
	"trawl/internal/state"
)

// beside is what a state outside AWS may keep elsewhere: its queue, and its archives and files.
// The state notes both places, so that no command can use the crawl with one of them missing.
type beside struct {
	// frontier is nil without --frontier, and flags spells it without a password.
	frontier *redis.Config
	flags    []string
	files    Files
	say      func(string)
}

// placeKey addresses one of the state's notes.
func placeKey(c *crawl.Crawl, name string) table.Key {
	return table.Key{PK: state.PlacePartition(c.Name), SK: name}
}

func (b beside) patient(ctx context.Context, tables remote.Tables) remote.Tables {
	return remote.NewPatient(tables, ctx.Done(), func(warning string) { b.say("warning: " + warning) })
}

// complete gives o its state, on these tables and what is beside them. Files are in folder unless they were given a place.
func (b beside) complete(ctx context.Context, o *Opened, c *crawl.Crawl, access Access, tables remote.Tables, folder string) (err error) {
	ports := basePorts(ctx, access)
	ports.Tables, err = b.withFrontier(ctx, o, c, access, tables)
	if err != nil {
		return err
	}
	o.Files, err = b.placeFiles(ctx, c, access, tables, folder, !o.InFolder)
	if err != nil {
		return err
	}
	o.ArchiveFolder = filepath.Join(o.Files.Folder, deploy.ArchivePrefix, c.Name)
	ports.Archive = newFileStore(ctx, o.Files)
	o.State = o.assemble(ctx, c, ports)
	return nil
}

// ForgetFrontier drops the state's note that its queue is in Redis. It follows the deletion of the whole crawl.
func (o *Opened) ForgetFrontier(ctx context.Context) error {
	notes := table.Of[frontierNote]{Store: o.Unmetered, Table: table.Control}
	for {
		row, err := notes.One(ctx, placeKey(o.Crawl, frontierNoteName))
		if err != nil || !row.Exists() {
			return err
		}
		if _, err := notes.Delete(ctx, row); err != nil {
			return err
		}
	}
}
