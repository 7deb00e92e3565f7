package crawl

import "slices"

// PresetFile keeps a downloaded file, and reads its text.
const PresetFile = "file"

// The fields that PresetFile gives.
const (
	FileSHA256      = "sha256"
	FileSize        = "size"
	FileContentType = "content_type"
	FileText        = "text"
	FileStored      = "stored"
	// FileNoText says why a file has no text.
	FileNoText = "no_text"
)

// FileFields returns the fields of PresetFile, in their order.
func FileFields() []Field {
	return []Field{
		{Name: FileSHA256, Type: Text},
		{Name: FileSize, Type: Integer},
		{Name: FileContentType, Type: Text},
		{Name: FileText, Type: Text},
		{Name: FileStored, Type: Text},
		{Name: FileNoText, Type: Text},
	}
}

// KeepsFiles reports whether any rule has `preset: file`.
func (c *Crawl) KeepsFiles() bool {
	return slices.ContainsFunc(c.Rules, func(r Rule) bool { return r.Preset == PresetFile })
}
