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

func TestCurrencySettlesASeparatorInEveryLocale(t *testing.T) {
	for text, want := range map[string]string{
		"Rp 31.500": "31500", "3,500円": "3500", "12,000원": "12000", "1.727 Ft": "1727", "200.000 đ": "200000", "151,200 تومان": "151200",
		"JPY 1.980": "1980", "423.923 KD": "423.923", "12,500 DT": "12.500", "$1,299": "1299", "R8,499": "8499", "1.299 TL": "1299", "kr 1.299": "1299",
	} {
		for _, locale := range []string{"", "en-US", "de-DE"} {
			if got := outcome(Parse(text, locale)); got != want {
				t.Errorf("Parse(%q, %q) = %s, want %s", text, locale, got, want)
			}
		}
	}
	for _, open := range []string{"1,659 €", "$2.475", "1,250 KD", "2.475 ft"} {
		if got := outcome(Parse(open, "")); got != "ambiguous number" {
			t.Errorf("Parse(%q) = %s, want it refused", open, got)
		}
	}
}

func TestPriceIsFoundAmongQuantitiesButNotInARange(t *testing.T) {
	const several = "several numbers"
	for text, want := range map[string]string{
		"3 pairs from $27": "27", "2 for £5": "5", "3 für 9,99 €": "9.99", "$5 per 100 g": "5", "1,20 € / 100 ml": "1.20", "500 g: 3,49 zł": "3.49",
		"Pack of 6 bottles for 12 EUR": "12", "$3 (500 g)": "3", "Pack of 6: $12": "12", "2 pack $15": "15", "6 Stück 12,99 €": "12.99",
		"From 26 to 50 €": several, "$10-20": several, "10 - 20 €": several, "$10 to 20 each": several, "15 statt 20 €": several, "12x R$ 49,90": several,
		"19.99 instead of $25": several, "2 $15": several, "$15 $12": several, "2 for $5 or 3 for $7": several, "10 to $20": several,
	} {
		if got := outcome(Parse(text, "")); got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestCentsAreReadHoweverTheyAreSetApart(t *testing.T) {
	for _, c := range [][3]string{
		{"79¢", "", "0.79"}, {"5 ¢ each", "en-US", "0.05"}, {"99c", "en-AU", "0.99"}, {"50 Cent", "de", "0.50"}, {"$0.79¢", "", "0.79"},
		{"85p", "en-GB", "0.85"}, {"139.9p/litre", "", "1.399"}, {"120p", "en-GB", "1.20"}, {"1080p", "en-GB", "1080"}, {"85p", "ru", "85"},
		{"5pm", "en-GB", "5"}, {"12cm", "", "12"}, {"3 for 99¢", "", "0.99"},
		{"$119. 95", "", "119.95"}, {"1.837, 32 €", "", "1837.32"}, {"35€ 99", "", "35.99"}, {"1250€60", "", "1250.60"},
		{"36, 38", "", "several numbers"}, {"$5. 20 left", "", "several numbers"},
	} {
		if got := outcome(Parse(c[0], c[1])); got != c[2] {
			t.Errorf("Parse(%q, %q) = %s, want %s", c[0], c[1], got, c[2])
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
	for text, want := range map[string]string{"1.234": "1234", "12.00": "12", "79¢": "79", "3 for $5": "several numbers", "12.5": "not a whole number"} {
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
