package archive

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"time"

	"github.com/klauspost/compress/gzip"

	"trawl/internal/web/weburl"
)

// Read decodes the bytes at an offset and length that Add returned. It fills URL, At, Status, Header, Body and Unread.
func Read(member []byte) (Exchange, error) {
	e, err := read(member)
	if err != nil {
		return Exchange{}, fmt.Errorf("read an archived response: %w", err)
	}
	return e, nil
}

func read(member []byte) (e Exchange, _ error) {
	fields, block, err := readRecord(member)
	if err != nil {
		return e, err
	}
	if fields.Get("WARC-Type") != "response" {
		return e, errors.New("the record at this place is not a response")
	}
	e.URL, err = weburl.Parse(fields.Get("WARC-Target-URI"))
	if err != nil {
		return e, err
	}
	e.At, err = time.Parse(time.RFC3339Nano, fields.Get("WARC-Date"))
	if err != nil {
		return e, err
	}
	head, body, _ := bytes.Cut(block, []byte("\r\n\r\n"))
	message := textproto.NewReader(bufio.NewReader(bytes.NewReader(block[:len(block)-len(body)])))
	if _, err := fmt.Sscanf(string(head), "HTTP/1.1 %d", &e.Status); err != nil {
		return e, errors.New("the response has no status line")
	}
	_, _ = message.ReadLine()
	header, err := message.ReadMIMEHeader()
	e.Header, e.Body, e.Unread = http.Header(header), body, fields.Get("WARC-Truncated") != ""
	return e, err
}

func readRecord(member []byte) (textproto.MIMEHeader, []byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(member))
	if err != nil {
		return nil, nil, err
	}
	unzipped.Multistream(false)
	in := textproto.NewReader(bufio.NewReader(unzipped))
	if version, _ := in.ReadLine(); version != "WARC/1.1" {
		return nil, nil, errors.New("no WARC 1.1 record begins at this place")
	}
	fields, err := in.ReadMIMEHeader()
	if err != nil {
		return nil, nil, err
	}
	// Reading to the end has gzip check its checksum.
	rest, err := io.ReadAll(in.R)
	if err != nil {
		return nil, nil, err
	}
	length, err := strconv.Atoi(fields.Get("Content-Length"))
	if err != nil || length < 0 || length > len(rest) {
		return nil, nil, errors.New("the record's length is wrong")
	}
	return fields, rest[:length], nil
}
