package gunzip

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
)

func zip(s string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s)
	_ = w.Close()
	return out.String()
}

func TestEveryMemberIsReadAndOnlyACutOneFails(t *testing.T) {
	members := zip("a") + strings.Repeat(zip(""), 200) + zip("b")
	var r Reader
	for tail, want := range map[string]error{"": nil, "\n": nil, "<!-- cached -->": nil, zip("c")[:5]: io.ErrUnexpectedEOF} {
		if err := r.Reset(bufio.NewReader(strings.NewReader(members + tail))); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(&r); string(got) != "ab" || !errors.Is(err, want) {
			t.Errorf("with %q after the members: read %q, %v", tail, got, err)
		}
	}
}
