package number

import (
	"errors"
	"testing"
)

func TestSpreadsheetErrorIsNoNumber(t *testing.T) {
	for _, cell := range []string{
		"#DIV/0!", " #div/0! ", "#DIV/0", "€ #DIV/0!", "#¡DIV/0!", "#ДЕЛ/0!", "#N/A", "#NAME?", "#VALUE!", "Err:502", "Fehler:522", "Erreur\u00a0:508",
	} {
		_, decimalErr := Parse(cell, "de-DE")
		_, integerErr := ParseInteger(cell, "")
		_, pointErr := ParsePoint(cell)
		for _, err := range []error{decimalErr, integerErr, pointErr} {
			if !errors.Is(err, ErrSpreadsheet) {
				t.Errorf("%q gives %v", cell, err)
			}
		}
	}
	for text, want := range map[string]string{"#5": "5", "#1!": "1", "Price:502": "502", "Würfel: 502": "502", "#No. 7": "7"} {
		if got, err := Parse(text, ""); got != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}
