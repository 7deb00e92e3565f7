package sink

import (
	"bytes"
	"context"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/export"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/deliver"
	"trawl/shared"
)

// testFolder starts with an underscore so that query engines pass over it.
const testFolder = "_test"

// files writes one file for each type and day among the events. A file is named
// for its events, so a second try at the same ones replaces it.
func (s *Sinks) files(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	byFolder := map[string][]shared.Event{}
	for _, e := range events {
		byFolder[folderOf(e)] = append(byFolder[folderOf(e)], e)
	}
	receipt := deliver.Receipt{Taken: len(events)}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		group := byFolder[folder]
		data, err := s.encodeFile(r.Format, group)
		if err != nil {
			return receipt, err
		}
		changed := strings.NewReplacer("-", "", ":", "", ".", "").Replace(group[0].Record.LastChanged)
		name := path.Join(folder, changed+"-"+digestOf(group)+"."+r.Format)
		if err := s.putFile(ctx, r.address, name, data); err != nil {
			return receipt, err
		}
		receipt.Answer = "wrote " + strings.TrimSuffix(r.address, "/") + "/" + name
	}
	return receipt, nil
}

// folderOf is TYPE/day=DATE. The type is not written as type=TYPE, since Glue and
// Arrow refuse a partition that has the name of a column in the files.
func folderOf(e shared.Event) string {
	day, _, _ := strings.Cut(e.Record.LastChanged, "T")
	switch e.Kind {
	case testKind:
		return testFolder
	case deliver.Existing:
		// Their own days would spread each page of the first copy over hundreds of files.
		day = stamp.Now().Day()
	}
	return e.Record.Type + "/" + export.DayColumn + "=" + day
}

func (s *Sinks) encodeFile(format string, events []shared.Event) ([]byte, error) {
	var data bytes.Buffer
	writer := export.EventsJSONL(&data)
	if format == crawl.Parquet {
		writer = export.EventsParquet(&data, expression.TypedFields(s.config.Crawl, events[0].Record.Type))
	}
	for _, e := range events {
		if err := writer.Write(e); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return data.Bytes(), err
}

// putFile stores a file whole or not at all.
func (s *Sinks) putFile(ctx context.Context, folder, name string, data []byte) error {
	if bucket, prefix, ok := crawl.S3Folder(folder); ok {
		config, err := s.config.AWS(ctx)
		if err == nil {
			_, err = s3.New(config, bucket).Put(ctx, prefix+name, data)
		}
		return err
	}
	file := filepath.Join(folder, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return export.ToFile(file, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
