package number

import (
	"encoding/json"
	"testing"
)

func outcome(literal string, err error) string {
	if err != nil {
		return err.Error()
	}
	return literal
}

func TestLocaleDecidesOnlyWhatIsOpen(t *testing.T) {
	for _, c := range [][3]string{
		{"2.475 €", "de-DE", "2475"}, {"£2.475", "en-GB", "2.475"}, {"2,475", "fr_FR", "2.475"}, {"2,475", "es-MX", "2475"},
		{"2.475", "de-CH", "2.475"}, {"2,475", "zh-Hant-TW", "2475"}, {"R$ 2.475", "pt-BR", "2475"}, {"$1,299", "", "1299"},
		{"2.475", "", "ambiguous number"}, {"2,475", "", "ambiguous number"}, {"2,475", "de-CH", "ambiguous number"},
		{"2.475", "xx", "ambiguous number"},
	} {
		if got := outcome(Parse(c[0], c[1])); got != c[2] {
			t.Errorf("Parse(%q, %q) = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

var plainInEveryLocale = map[string]string{
	"CHF 2'499.90": "2499.90", "CHF 2’499.–": "2499", "2 499,90 €": "2499.90", "2\u202f499,90\u00a0€": "2499.90",
	"1,234.56": "1234.56", "1.234,56": "1234.56", "1.234.567": "1234567", "₹1,23,456.50": "123456.50", "12,5": "12.5",
	"0.475": "0.475", "1234.567": "1234.567", "12,-": "12", "1.299,- kr": "1299", "12€50": "12.50", "$.99": "0.99",
	"Rs.499": "499", "Only 12.50.": "12.50", "007": "7", "9007199254740993": "9007199254740993",
	"١٬٢٣٤٫٥٦٧": "1234.567", "１２，３４５．６円": "12345.6", "१२.५": "12.5",
	"-12.50": "-12.50", "−$5": "-5", "€-5": "-5", "Change: -5": "-5", "Mug - 12 €": "12", "A-12": "12", "-0.0": "0.0",
	"$12.50 $12.5": "12.50", "9,99 € incl. 19% VAT": "9.99", "20%": "20", "5kg": "5", "12 Kč": "12",
	"": "no number", "Call us": "no number", "10-20": "several numbers", "4.5 out of 5": "several numbers", "12 50": "several numbers",
	"1.2.3": "malformed number", "12.9912.99": "malformed number", "1,23,4": "malformed number",
	"1.2k": "abbreviated number", "3 million": "abbreviated number", "1½": "abbreviated number",
}

func TestUnambiguousFormsNeedNoLocale(t *testing.T) {
	for text, want := range plainInEveryLocale {
		for _, locale := range []string{"", "en-US", "de-DE", "de-CH"} {
			if got := outcome(Parse(text, locale)); got != want {
				t.Errorf("Parse(%q, %q) = %s, want %s", text, locale, got, want)
			}
		}
	}
}

func TestPointMarksDecimalsInMachineNumbers(t *testing.T) {
	for text, want := range map[string]string{
		"2.475": "2.475", "1,299": "1299", "12,50": "12.50", "1.25e1": "12.5", "-5E-3": "-0.005", "1e3": "1000",
		"1e999999999": "malformed number", "12.50 EUR": "12.50",
	} {
		if got := outcome(ParsePoint(text)); got != want {
			t.Errorf("ParsePoint(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestIntegersAreWhole(t *testing.T) {
	for text, want := range map[string]string{"1.234": "1234", "12.00": "12", "12.5": "not a whole number"} {
		if got := outcome(ParseInteger(text, "")); got != want {
			t.Errorf("ParseInteger(%q) = %s, want %s", text, got, want)
		}
	}
}

func FuzzResultIsAJSONNumberThatReadsBack(f *testing.F) {
	for text := range plainInEveryLocale {
		f.Add(text, "de-DE")
	}
	f.Fuzz(func(t *testing.T, text, locale string) {
		check := func(literal string, err error) {
			if err == nil && (!json.Valid([]byte(literal)) || outcome(ParsePoint(literal)) != literal) {
				t.Errorf("%q gives %q", text, literal)
			}
		}
		check(Parse(text, locale))
		check(ParsePoint(text))
		check(ParseInteger(text, locale))
		if literal, err := Parse(text, ""); err == nil && outcome(Parse(text, "en")) != literal {
			t.Errorf("%q needs no locale, yet one changes it", text)
		}
	})
}
