package charset

import (
	"strings"
	"testing"
)

func TestHTMLTakesBOMThenHeaderThenMeta(t *testing.T) {
	const meta = "<meta charset=koi8-r>"
	for _, c := range [][3]string{
		{"\xef\xbb\xbf" + meta, "text/html; charset=shift_jis", "utf-8"},
		{meta, `text/html; Charset="Shift_JIS"`, "shift_jis"},
		{meta, "text/html; charset=nonsense", "koi8-r"},
		{"<meta charset=nonsense>" + meta, "", "koi8-r"},
		{`<META HTTP-EQUIV=content-type CONTENT="text/html; CHARSET=latin1">`, "", "windows-1252"},
		{`<meta content="charset=koi8-r">`, "", "utf-8"},
		{"<!--" + meta + "-->", "", "utf-8"},
		{"<script>'" + meta + "'</script>", "", "koi8-r"},
		{"<script>" + strings.Repeat(" ", 2000) + meta + "</script>", "", "utf-8"},
		{"<style>" + strings.Repeat(" ", 9000) + "</style>" + meta, "", "koi8-r"},
		{"<meta charset=utf-16>", "", "utf-8"},
		{`<?xml version="1.0" encoding="koi8-r"?><html>`, "", "koi8-r"},
		{"café", "", "utf-8"},
		{"caf\xe9", "", "windows-1252"},
	} {
		if got := HTML([]byte(c[0]), c[1]).Name; got != c[2] {
			t.Errorf("%.60q with %q is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestBodiesDecodeToUTF8(t *testing.T) {
	for want, text := range map[string]Text{
		"€ é":     HTML([]byte("\x80 \xe9"), ""),
		"hi":      HTML([]byte("\xfe\xff\x00h\x00i"), ""),
		"a\uFFFD": JSON([]byte("a\xe9"), "application/json"),
		"é":       JSON([]byte("\xe9"), "application/json; charset=iso-8859-1"),
		"<?xml version='1.0' encoding='cp1251'?>ч": XML([]byte("<?xml version='1.0' encoding='cp1251'?>\xf7"), "text/xml"),
	} {
		if string(text.UTF8) != want {
			t.Errorf("got %q, want %q", text.UTF8, want)
		}
	}
}

func TestValidUTF8IsNotCopied(t *testing.T) {
	body := []byte("<p>café")
	if text := HTML(body, "text/html"); &text.UTF8[0] != &body[0] || text.Encoding() != nil {
		t.Error("the body was decoded")
	}
}
