package download

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"
)

// repairBuffer is the size of a TLS record, so that reading through the buffer takes no more calls than without it.
const repairBuffer = 16 << 10

// repairingConn removes from each HTTP/1 response the header lines that browsers skip, and for which net/http would
// refuse the whole response. net/http sends one request at a time, so a response begins with the first byte after a write.
type repairingConn struct {
	net.Conn
	in *bufio.Reader
	// asked is set from a request until its response begins.
	asked atomic.Bool
	// opaque is set once the connection has turned out to carry something else, such as TLS in a proxy's tunnel.
	opaque bool
	// head holds what has not been read yet of the repaired status line and headers.
	head bytes.Buffer
}

func repairing(conn net.Conn) net.Conn {
	return &repairingConn{Conn: conn, in: bufio.NewReaderSize(conn, repairBuffer)}
}

func (c *repairingConn) Write(p []byte) (int, error) {
	c.asked.Store(true)
	return c.Conn.Write(p)
}

func (c *repairingConn) Read(p []byte) (int, error) {
	if c.head.Len() == 0 && !c.opaque {
		if _, err := c.in.Peek(1); err != nil {
			return 0, err
		}
		first, _ := c.in.Peek(min(c.in.Buffered(), len("HTTP/")))
		switch {
		case !c.asked.Swap(false):
		case string(first) != "HTTP/"[:len(first)]:
			c.opaque = true
		default:
			if err := c.readHead(); err != nil {
				return 0, err
			}
		}
	}
	if c.head.Len() > 0 {
		return c.head.Read(p)
	}
	return c.in.Read(p)
}

// readHead copies the status line and the usable headers to head. Past maxHeaderBytes it leaves the rest for net/http to refuse.
func (c *repairingConn) readHead() error {
	var filter headerFilter
	for read, start := 0, 0; read <= maxHeaderBytes; {
		piece, err := c.in.ReadSlice('\n')
		c.head.Write(piece)
		read += len(piece)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return err
		}
		switch line := strings.TrimRight(string(c.head.Bytes()[start:]), "\r\n"); {
		case start == 0:
			// An interim response, such as 103 Early Hints, is followed by another.
			if _, status, _ := strings.Cut(line, " "); strings.HasPrefix(status, "1") {
				c.asked.Store(true)
			}
		case line == "":
			c.head.Truncate(start)
			c.head.WriteString("\r\n")
			return nil
		case !filter.keeps(line):
			c.head.Truncate(start)
		}
		start = c.head.Len()
	}
	return nil
}

// headerFilter judges the header lines of one response, in order.
type headerFilter struct{ keptLast, chunked bool }

func (f *headerFilter) keeps(line string) bool {
	name, value, hasColon := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	switch {
	case !httpguts.ValidHeaderFieldValue(line):
		f.keptLast = false
	case line[0] == ' ' || line[0] == '\t':
		// This continues the last line, and shares its fate.
	case strings.EqualFold(name, "Content-Length"):
		f.keptLast = value != "" && strings.Trim(value, "0123456789") == ""
	case strings.EqualFold(name, "Transfer-Encoding"):
		// A proxy may repeat "chunked", and old servers say "identity".
		chunked := strings.EqualFold(value, "chunked")
		f.keptLast = hasColon && !strings.EqualFold(value, "identity") && (!chunked || !f.chunked)
		f.chunked = f.chunked || chunked
	default:
		f.keptLast = hasColon && httpguts.ValidHeaderFieldName(strings.TrimRight(name, " "))
	}
	return f.keptLast
}
