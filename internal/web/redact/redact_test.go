package redact

import (
	"strings"
	"testing"
)

func TestAStrongSecretIsMaskedInEverySpelling(t *testing.T) {
	mask := New(`p&ss/w "x" <1>`)
	for _, echo := range []string{
		`p&ss/w "x" <1>`, `p%26ss%2Fw+%22x%22+%3C1%3E`, `p%26ss%2Fw%20%22x%22%20%3C1%3E`, `p&amp;ss/w &quot;x&quot; &lt;1&gt;`,
		`p&amp;ss/w "x" &lt;1&gt;`, `p&ss\/w \"x\" <1>`, `p\u0026ss/w \"x\" \u003c1\u003e`,
	} {
		if got := mask.String("a" + echo + "z"); got != "a"+Masked+"z" {
			t.Errorf("%s became %s", echo, got)
		}
	}
}

func TestAPlainWordIsMaskedWhereItStandsAlone(t *testing.T) {
	for _, page := range []string{
		`secret`, `<p>Your password is secret.</p>`, `<b>secret</b>`, `<input value="secret">`, `{"password":"secret"}`,
		`user=ann&pass=secret&next=1`, `<a href="/login?pass=secret">`, `http://ann:secret@proxy`,
	} {
		if got, want := New("secret").String(page), strings.ReplaceAll(page, "secret", Masked); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPlainWordLeavesLinksAndMarkupWhole(t *testing.T) {
	for _, page := range []string{
		`secretary`, `topsecret`, `<a href="/secret/1">`, `<a href="secret">`, `<a href="/secret">`, `<p class="big secret">`,
		`<input type=secret name="secret">`, `{"secret": 1}`, `<secret>`, `secret.example`, `data-secret`, `?secret=1`,
	} {
		if got := New("secret").String(page); got != page {
			t.Errorf("%s became %s", page, got)
		}
	}
}

func TestATrivialSecretIsLeftAlone(t *testing.T) {
	const page = `a mug for 1234 EUR`
	if got := New("", "a", "mug", "1234").String(page); got != page {
		t.Errorf("got %s", got)
	}
}

func TestASecretInsideAnotherLeavesNoRest(t *testing.T) {
	if got := New("key-123", "key-123-456").String("key-123-456"); got != Masked {
		t.Errorf("got %s", got)
	}
}
