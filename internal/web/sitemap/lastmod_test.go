package sitemap

import (
	"testing"
	"time"
)

func TestLastmodIsTheLatestTimeThatItCanMean(t *testing.T) {
	for lastmod, want := range map[string]string{
		"2026-03-01T10:00:00+02:00":          "2026-03-01T08:00:00Z",
		"\n 2026-03-01T10:00:00.25Z ":        "2026-03-01T10:00:00Z",
		"<![CDATA[2026-03-01T10:00+00:00]]>": "2026-03-01T10:01:00Z",
		"2026-03-01T10:00:00+0200":           "2026-03-01T08:00:00Z",
		"2026-03-01 10:00:00":                "2026-03-01T22:00:00Z",
		"2026-03-01":                         "2026-03-02T12:00:00Z",
		"2026-03":                            "",
		"1970-01-01T00:00:00Z":               "",
		"yesterday":                          "",
	} {
		var got []Entry
		body := "<urlset><url><lastmod>" + lastmod + "</lastmod><loc>/1</loc></url><url><loc>/2</loc></url></urlset>"
		err := Read([]byte(body), base, func(e Entry) bool {
			got = append(got, e)
			return true
		})
		if err != nil || len(got) != 2 || !got[1].Modified.IsZero() {
			t.Fatalf("%q: %v, %v", lastmod, got, err)
		}
		if at := got[0].Modified; at.IsZero() != (want == "") || want != "" && at.Format(time.RFC3339) != want {
			t.Errorf("%q means %s, want %q", lastmod, at, want)
		}
	}
}
