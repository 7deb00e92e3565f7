package cookies

import (
	"encoding/json"
	"strings"
	"testing"
)

const file = "\ufeff# Netscape HTTP Cookie File\r\n\r\n" +
	"#HttpOnly_.shop.co.uk\tTRUE\t/\tTRUE\t0\tsid\ta b\r\n" +
	"www.shop.co.uk:8080\tFALSE\t/\tFALSE\t13400000000000000\tempty\r\n" +
	"shop.co.uk\tFALSE\t/\tFALSE\t0\thost\tonly\r\n" +
	".shop.co.uk\tTRUE\t/\tFALSE\t1000.5\told\t1\r\n" +
	"shop.co.uk  true  /  false  -1  spaced  2"

func TestFileIsLoadedAsExportersWriteIt(t *testing.T) {
	saved, err := ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if got := reload(t, New(saved)).Header(at(shop), now); got != "sid=a b; empty=; spaced=2" {
		t.Errorf("the header is %q", got)
	}
	if sid := saved[0]; !sid.HTTPOnly || !sid.Secure || sid.Site() != "shop.co.uk" {
		t.Errorf("sid = %+v", sid)
	}
}

func TestBadLineIsNamedAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"# a comment\nsid=s3cret":                      "line 2: a cookie has seven columns",
		"a.example\tTRUE\t/\tTRUE\ts3cret\tsid\t1":     "line 1: the fifth column",
		"a.example\tTRUE\t/\tTRUE\t0\tsid\ts3cret;":    "line 1: the cookie",
		"a.example/s3cret\tTRUE\t/\tTRUE\t0\tsid\t1":   "line 1: the first column",
		"[\n{\"name\": \"sid\", \"value\": \"s3cret\"": "line 1: this is JSON",
	} {
		if _, err := ParseFile(text); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("ParseFile(%q) failed with %v, want %q", text, err, want)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add(file)
	f.Fuzz(func(t *testing.T, text string) {
		saved, _ := ParseFile(text)
		if _, err := json.Marshal(saved); err != nil {
			t.Fatal(err)
		}
		if header := New(saved).Header(at(shop), now); strings.ContainsAny(header, "\r\n\x00") {
			t.Fatalf("the header is %q", header)
		}
	})
}
