// Package pdfs writes small PDFs for tests.
package pdfs

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// Text returns a PDF with a page for each text, whose lines are set in Helvetica.
func Text(pages ...string) []byte {
	var streams []string
	escape := strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
	for _, page := range pages {
		var stream strings.Builder
		stream.WriteString("BT /F1 9 Tf 11 TL 40 800 Td\n")
		latin, _ := charmap.Windows1252.NewEncoder().String(page)
		for line := range strings.SplitSeq(latin, "\n") {
			fmt.Fprintf(&stream, "(%s) Tj T*\n", escape.Replace(line))
		}
		streams = append(streams, stream.String()+"ET")
	}
	return Drawn(streams...)
}

// Scan returns a PDF whose one page is an image.
func Scan() []byte {
	return Drawn("q 500 0 0 700 40 40 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00ff80c0> EI Q")
}

// Encrypted returns a PDF that the empty password does not open.
func Encrypted() []byte {
	key := strings.Repeat("5a", 32)
	return write("/Encrypt << /Filter /Standard /V 1 /R 2 /P -44 /O <"+key+"> /U <"+key+"> >> /ID [<01> <01>]", []string{"BT ET"})
}

// Drawn returns a PDF with a page for each content stream. The font is /F1.
func Drawn(streams ...string) []byte { return write("", streams) }

func write(trailer string, streams []string) []byte {
	const firstPage = 4
	var kids []string
	for i := range streams {
		kids = append(kids, fmt.Sprintf("%d 0 R", firstPage+2*i))
	}
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", strings.Join(kids, " "), len(kids)),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
	}
	for i, stream := range streams {
		var packed bytes.Buffer
		zipper := zlib.NewWriter(&packed)
		_, _ = zipper.Write([]byte(stream)) // It writes to memory.
		_ = zipper.Close()
		objects = append(objects,
			fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> /Contents %d 0 R >>", firstPage+2*i+1),
			fmt.Sprintf("<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream", packed.Len(), packed.Bytes()))
	}
	out, index := bytes.NewBufferString("%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"), "0000000000 65535 f \n"
	for i, object := range objects {
		index += fmt.Sprintf("%010d 00000 n \n", out.Len())
		fmt.Fprintf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	size := len(objects) + 1
	fmt.Fprintf(out, "xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R %s >>\nstartxref\n%d\n%%%%EOF\n", size, index, size, trailer, out.Len())
	return out.Bytes()
}
