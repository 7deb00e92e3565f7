package charset

import (
	"strings"
	"testing"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":             "café\n€\n",
		"mark and CRLF":     "\ufeffcafé\r\n€\r\n",
		"padded with zeros": "café\x00\x00\n€\n",
		"CR":                "café\r€\r",
		"joined files":      "\ufeffcafé\n\ufeff€\n",
		"windows-1252":      "caf\xe9\n\x80\n\x1a",
		"UTF-16LE":          "\xff\xfec\x00a\x00f\x00\xe9\x00\n\x00\xac\x20\n\x00",
		"UTF-16BE":          "\xfe\xff\x00c\x00a\x00f\x00\xe9\x00\n\x20\xac\x00\n",
		"UTF-16LE, no mark": "c\x00a\x00f\x00\xe9\x00\n\x00\xac\x20\n\x00",
		"UTF-16BE, no mark": "\x00c\x00a\x00f\x00\xe9\x00\n\x20\xac\x00\n",
	} {
		if got, assumed, err := File([]byte(data)); got != "café\n€\n" || (assumed == 1) != (name == "windows-1252") || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	for data, want := range map[string]string{
		"PK\x03\x04rest":                "spreadsheet",
		"\xd0\xcf\x11\xe0rest":          "Excel",
		"\x1f\x8brest":                  "gzip",
		"\x89PNG\r\n\x00\x00\x00\rI":    "binary",
		"\xff\xfe\x00\x00c\x00\x00\x00": "UTF-32",
		"café\n\x80\n":                  "line 1 is UTF-8 and line 2 is not",
	} {
		if _, _, err := File([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}
