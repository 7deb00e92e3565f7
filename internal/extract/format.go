package extract

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"trawl/internal/web/charset"
)

// format is how a body is read.
type format int

const (
	formatUnknown format = iota
	formatHTML
	// formatXHTML is parsed as XML and then read as HTML.
	formatXHTML
	formatXML
	formatJSON
	formatText
	// formatCSV is text on which a rule reads rows.
	formatCSV
	formatBinary
)

const sniffBytes = 1024

var (
	firstTag   = regexp.MustCompile(`^(?:\s|<\?[^>]*>|<!--(?s:.*?)-->|<![^>]*>)*<([\w:.-]+)`)
	binaryType = regexp.MustCompile(`^(?:(?:image|video|audio|font|model)/|text/(?:css|event-stream)$|application/(?:vnd\.|font-|` +
		`(?:x-)?(?:pdf|g?zip|bzip2?|xz|zstd|tar|gtar|rar|7z|epub|ms|java-archive|wasm|ogg|postscript|rtf|iso|font|` +
		`shockwave|debian|rpm|apple-diskimage|executable|protobuf|bittorrent)))`)
)

// declaredFormat is formatUnknown for a type that says too little, such as text/plain.
func declaredFormat(contentType string) format {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	switch {
	case mediaType == "text/html":
		return formatHTML
	case mediaType == "application/xhtml+xml":
		return formatXHTML
	case strings.Contains(mediaType, "json"):
		return formatJSON
	case strings.HasSuffix(mediaType, "/xml"), strings.HasSuffix(mediaType, "+xml") && !strings.HasPrefix(mediaType, "image/"):
		return formatXML
	case binaryType.MatchString(mediaType):
		return formatBinary
	}
	return formatUnknown
}

// formatOf believes the header unless the body plainly is something else, as with JSON or a feed sent as text/html.
func formatOf(contentType string, body []byte) format {
	declared := declaredFormat(contentType)
	body = bytes.TrimLeft(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n")
	if len(body) == 0 || declared == formatBinary {
		return formatBinary
	}
	head := body[:min(len(body), sniffBytes)]
	switch {
	case body[0] == '<':
		return markupFormat(declared, head)
	case declared != formatJSON && holdsJSON(body):
		return formatJSON
	case declared != formatUnknown:
		return declared
	case !strings.HasPrefix(http.DetectContentType(head), "text/"):
		return formatBinary
	case strings.HasPrefix(contentType, "text/"), strings.Contains(contentType, "javascript"):
		return formatText
	}
	if text := charset.HTML(head, contentType).UTF8; bytes.Contains(text, []byte("<")) {
		return formatHTML
	}
	return formatText
}

// holdsJSON reports whether a body is an object or a list, also in a JSONP call, or begins with lines that each hold one.
func holdsJSON(body []byte) bool {
	from, to := unwrappedJSON(body)
	inner := bytes.TrimSpace(body[from:to])
	first, rest, _ := bytes.Cut(body, []byte("\n"))
	second, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte("\n"))
	return isCompoundJSON(inner) || isCompoundJSON(first) && isCompoundJSON(second)
}

func isCompoundJSON(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') && json.Valid(text)
}

func markupFormat(declared format, head []byte) format {
	const doctype = "<!doctype html"
	if declared == formatHTML && len(head) > len(doctype) && bytes.EqualFold(head[:len(doctype)], []byte(doctype)) {
		return formatHTML
	}
	root := ""
	if m := firstTag.FindSubmatch(head); m != nil {
		root = strings.ToLower(string(m[1]))
	}
	switch {
	case root == "rss" || root == "feed" || root == "rdf:rdf" || root == "urlset" || root == "sitemapindex":
		return formatXML
	case declared == formatXHTML, declared == formatXML && root == "html":
		return formatXHTML
	case declared == formatXML, declared != formatHTML && root != "html" && bytes.HasPrefix(head, []byte("<?xml")):
		return formatXML
	}
	return formatHTML
}

func (f format) decode(body []byte, contentType string) charset.Text {
	switch f {
	case formatBinary:
		return charset.Text{Name: charset.UTF8}
	case formatJSON:
		return charset.JSON(body, contentType)
	case formatHTML:
		return charset.HTML(body, contentType)
	case formatCSV:
		return charset.CSV(body, contentType)
	default:
		return charset.XML(body, contentType)
	}
}
