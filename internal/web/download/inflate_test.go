package download

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
)

func gzipped(s string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func TestEveryMemberIsReadAndOnlyACutOneFails(t *testing.T) {
	members := gzipped("a") + strings.Repeat(gzipped(""), 200) + gzipped("b")
	var r GzipReader
	for tail, want := range map[string]error{"": nil, "\n": nil, "<!-- cached -->": nil, gzipped("c")[:5]: io.ErrUnexpectedEOF} {
		if err := r.Reset(bufio.NewReader(strings.NewReader(members + tail))); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(&r); string(got) != "ab" || !errors.Is(err, want) {
			t.Errorf("with %q after the members: read %q, %v", tail, got, err)
		}
	}
}
