package crawlfile

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAnAssumedEncodingIsReportedWithTheWayOut(t *testing.T) {
	const tea = "\xd7\xe0\xe9" // Чай in windows-1251.
	dir := t.TempDir()
	write(t, filepath.Join(dir, "seeds.csv"), "url,name\nhttps://a.example/,"+tea+"\n")
	write(t, filepath.Join(dir, "cookies.txt"), "a.example\tFALSE\t/\tFALSE\t0\tname\t"+tea+"\n")
	for text, place := range map[string]string{
		"seeds_file: seeds.csv":                             "seeds.csv:2: ",
		"seeds: [https://a.example/" + tea + "]":            "c.yaml:2: ",
		"seeds: [https://a.example/]\ncookies: cookies.txt": "cookies.txt:1: ",
	} {
		c, err := new(Loader).Parse(filepath.Join(dir, "c.yaml"), []byte("name: c\n"+text))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{place, "read as windows-1252", "save it as UTF-8"} {
			if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], want) {
				t.Errorf("the warnings are %q, want one with %q", c.Warnings, want)
			}
		}
	}
}
