package extract

import (
	"encoding/json"
	"strconv"

	"trawl/internal/crawl"
	"trawl/internal/extract/file"
)

// files returns the one item of `preset: file`, or none if the response is no file.
func (d *document) files() []item {
	if d.File == nil {
		return nil
	}
	return []item{{preset: &presetItem{file: d.File}}}
}

// fileReading returns a field of `preset: file`, and where it came from.
func (d *document) fileReading(from *file.File, f *field) (got reading, origin string) {
	var found any
	switch f.Name {
	case crawl.FileSHA256:
		found, origin = from.SHA256, "the file's bytes"
	case crawl.FileSize:
		found, origin = json.Number(strconv.Itoa(from.Size)), "the file's bytes"
	case crawl.FileContentType:
		found, origin = from.ContentType, "its first bytes and its Content-Type"
	case crawl.FileStored:
		found, origin = from.Stored, "where a crawl keeps it"
	case crawl.FileText:
		found, origin = from.Text, "the file's text"
	case crawl.FileNoText:
		if from.NoText == nil {
			return reading{}, ""
		}
		found, origin = from.NoText.Error(), "the file's text"
	default:
		return reading{}, ""
	}
	converted, err := d.convert(value{kind: jsonValue, json: found}, f.Type)
	if err != nil || converted == nil {
		return reading{}, ""
	}
	if f.Many {
		converted = json.RawMessage("[" + string(converted) + "]")
	}
	return reading{value: converted}, origin
}
