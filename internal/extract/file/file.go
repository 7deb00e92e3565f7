// Package file tells a downloaded file from a web page, for `preset: file`.
package file

import (
	"bytes"
	"net/http"
	"path"
	"regexp"
	"strings"

	"trawl/internal/web/weburl"
)

// PDF is the type of a PDF, whatever its server calls it.
const PDF = "application/pdf"

// headBytes is how far into a file its readers look for what it is.
const headBytes = 1024

// File is what the preset gives.
type File struct {
	SHA256, ContentType, Stored string
	Size                        int
	Text                        string
	// NoText says why there is no Text, and is nil if there is.
	NoText *NoText
}

// Kind is what a response is.
type Kind struct {
	// IsFile is false for a web page, an empty body, or a message in a file's place.
	IsFile bool
	// ContentType has no parameters.
	ContentType string
	// Promised is set when the URL or the declared type is that of a format other than a web page, and PromisedBinary when that format is not text.
	Promised, PromisedBinary bool
	// IsText is set when the body is text of any sort, IsHTML when it is a web page, and IsPDF when it starts as a PDF does.
	IsText, IsHTML, IsPDF bool
	Empty                 bool
}

var (
	binaryExtension = regexp.MustCompile(`^\.(pdf|docx?|xlsx?|pptx?|od[tsp]|epub|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|parquet|png|jpe?g|gif|webp|tiff?|mp[34])$`)
	textExtension   = regexp.MustCompile(`^\.(txt|csv|tsv|rtf)$`)
	pageExtension   = regexp.MustCompile(`^\.x?html?$`)
	textType        = regexp.MustCompile(`^text/|[/+](json|xml)$`)
	// vagueType matches what servers say when they don't know, or only want a browser to save the file.
	vagueType = regexp.MustCompile(`^$|octet-stream$|download$|/(unknown|binary)$`)
)

// Identify believes the body over its headers. A web page counts as a file only if it is sent
// as an attachment, or if a rule names its URL and that ends in .html.
func Identify(u weburl.URL, header http.Header, body []byte, named bool) Kind {
	declared, extension := mediaType(header.Get("Content-Type")), strings.ToLower(path.Ext(u.Path()))
	head := body[:min(len(body), headBytes)]
	sniffed := mediaType(http.DetectContentType(bytes.TrimPrefix(head, []byte("\uFEFF"))))
	k := Kind{ContentType: declared, IsPDF: isPDF(head, body), Empty: len(body) == 0}
	k.PromisedBinary = binaryExtension.MatchString(extension) || declared == PDF
	k.Promised = k.PromisedBinary || textExtension.MatchString(extension)
	k.IsText = !k.IsPDF && strings.HasPrefix(sniffed, "text/")
	declaredHTML := declared == "text/html" || declared == "application/xhtml+xml"
	if declaredHTML {
		k.IsHTML = k.IsText && bytes.Contains(head, []byte("<"))
	} else {
		// XML and Markdown may start with a comment or a tag too.
		k.IsHTML = k.IsText && sniffed == "text/html" && !strings.HasSuffix(declared, "xml") && declared != "text/markdown"
	}
	switch {
	case k.IsPDF:
		k.ContentType = PDF
	case vagueType.MatchString(declared), declaredHTML && !k.IsHTML:
		k.ContentType = sniffed
	}
	switch {
	case k.Empty:
	case k.IsHTML:
		attached := strings.HasPrefix(strings.ToLower(header.Get("Content-Disposition")), "attachment")
		k.IsFile = !k.Promised && (attached || named && pageExtension.MatchString(extension))
	default:
		// The server itself says that this is no such file.
		k.IsFile = !k.PromisedBinary || !k.IsText || !textType.MatchString(declared)
	}
	return k
}

// isPDF allows for what a script may print before the file, as PDF readers do.
func isPDF(head, body []byte) bool {
	start := bytes.Index(head, []byte("%PDF-"))
	return start == 0 || start > 0 && bytes.Contains(body[max(0, len(body)-headBytes):], []byte("%%EOF")) && bytes.Contains(body, []byte("endobj"))
}

func mediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	name, _, _ = strings.Cut(name, ",")
	return strings.ToValidUTF8(strings.ToLower(strings.TrimSpace(name)), "")
}

// Instead says what came in place of a file.
func (k Kind) Instead() string {
	switch {
	case k.IsHTML:
		return "the answer is a web page"
	case k.Empty:
		return "the answer is empty"
	}
	return "the answer is text (" + k.ContentType + ")"
}
