package lenient

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestScannerReadsDataOutOfAnyScript(t *testing.T) {
	s := NewScanner("var a.b = {sku: 'A\\'1', /* c */ n: 12.50, ok: true}; x(/\"/)\n// d\n\"e")
	var got []string
	for kind, text := s.Next(); kind != End; kind, text = s.Next() {
		switch kind {
		case String:
			text = "<" + Unquote(text) + ">"
		case Scalar:
			text = "#" + text
		case Name:
		default:
			text = string(rune(kind))
		}
		got = append(got, text)
	}
	if want := "var a . b = { sku : <A'1> , n : #12.50 , ok : #true } ; x ( / </)> <e>"; strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func FuzzRepairKeepsValidJSON(f *testing.F) {
	f.Add(`{"a":"24\" screen \ud83d\ude00 C:\\d","b":[1,-2.50e3,null,true,{}]}`)
	f.Add(`{a:'it\'s \x41\u12`)
	f.Fuzz(func(t *testing.T, text string) {
		repaired, repairErr := Repair(text)
		strict, err := Strict(text)
		if _, isObject := strict.(map[string]any); err != nil || !isObject || !utf8.ValidString(text) || len(text) > lookahead {
			return
		}
		if repairErr != nil || !reflect.DeepEqual(repaired, strict) {
			t.Errorf("Repair changes %s to %v, %v", text, repaired, repairErr)
		}
	})
}
