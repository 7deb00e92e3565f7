package number

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// signs maps a way of writing a currency, in lower case, to the currencies that are
// written so, the commonest first. An underscore stands for a space. IRT is the toman,
// which has no ISO code.
var signs = readSigns(`€ euro euros eur евро=EUR; £ ￡=GBP; $=USD CAD AUD NZD MXN CLP COP ARS UYU SGD HKD TWD; ＄=TWD HKD; us$ us_$ u$s=USD;
	c$ c_$ ca$ cad$ cdn$=CAD; a$ au$ au_$ aud$=AUD; nz$=NZD; s$ sg$=SGD; hk$=HKD; nt$=TWD; mx$=MXN; r$=BRL; ¥ ￥=JPY CNY; 円=JPY; 元=CNY TWD HKD;
	rmb=CNY; ₩ ￦ 원=KRW; ₹ र=INR; rs rs. ₨=INR PKR LKR NPR; ₽ руб руб. рублей рубля р. р=RUB BYN; ₴ грн грн.=UAH; ₸ тг тг. тенге=KZT; ₺ tl=TRY;
	zł zl=PLN; kč=CZK; ft=HUF; lei=RON MDL; лв лв.=BGN; kn=HRK; din din. dinara дин=RSD; kr kr. :-=SEK NOK DKK ISK; fr. sfr.=CHF; ₪ ש"ח=ILS; ฿ บาท=THB;
	₫ đ vnđ=VND; rp rp.=IDR; rm=MYR; ₱=PHP; ₦=NGN; ksh=KES; ৳=BDT; ₾ ლარი=GEL; ₼ манат=AZN; ֏=AMD; сум so'm=UZS; s/ s/.=PEN; r=ZAR; dh dhs=MAD AED; ₲ gs.=PYG;
	ден=MKD; lekë=ALL; fcfa=XOF XAF; ₡=CRC; сом=KGS; ₮=MNT; ₭=LAK; gh₵ ₵=GHS; tsh=TZS; rd$=DOP; ر.ق=QAR;
	ر.س ريال=SAR QAR OMR; د.إ درهم=AED MAD; ج.م جنيه=EGP; د.ك kd=KWD; د.ب bd=BHD; ر.ع=OMR; د.أ jd=JOD; د.ت dt=TND; ریال ﷼=IRR; تومان=IRT`)

// codes are the ISO codes that are read in running text. Others are also words, as ALL and TOP are.
const codes = "USD EUR GBP CAD AUD NZD CHF JPY CNY HKD TWD SGD KRW INR PKR LKR BDT RUB UAH KZT BYN TRY PLN CZK HUF RON BGN HRK RSD SEK NOK DKK ISK " +
	"ILS THB VND IDR MYR PHP ZAR NGN KES EGP MAD TND AED SAR QAR KWD BHD OMR JOD BRL MXN ARS CLP COP PEN UYU GEL BAM MKD IRR PYG UZS MDL AZN"

// MaxSign is the length of the longest currency sign, in bytes.
const MaxSign = 12

func readSigns(list string) map[string][]string {
	table := map[string][]string{}
	for entry := range strings.SplitSeq(list, ";") {
		spellings, meanings, _ := strings.Cut(entry, "=")
		for spelling := range strings.FieldsSeq(spellings) {
			table[strings.ReplaceAll(spelling, "_", " ")] = strings.Fields(meanings)
		}
	}
	for code := range strings.FieldsSeq(codes) {
		table[strings.ToLower(code)] = []string{code}
	}
	return table
}

// Currencies returns the codes that a sign can stand for, the commonest first.
func Currencies(sign string) []string { return signs[strings.ToLower(sign)] }

// isSign refuses the spellings that are more often words: "try", "pen", "ft".
func isSign(text string) bool {
	if Currencies(text) == nil || slices.Contains([]string{"r", "ft", "kd", "bd", "jd", "dt"}, text) {
		return false
	}
	isLowerCode := len(text) == 3 && text[2] >= 'a' && strings.Contains(codes, strings.ToUpper(text))
	return !isLowerCode || strings.EqualFold(text, "eur")
}

// SignAtStart returns the currency sign that starts the text, if there is one.
func SignAtStart(text string) string {
	for n := min(len(text), MaxSign); n > 0; n-- {
		if sign := text[:n]; sign != "R" && endsWord(sign, text[n:]) && isSign(sign) {
			return sign
		}
	}
	return ""
}

// SignAtEnd returns the currency sign that ends the text, if there is one.
func SignAtEnd(text string) string {
	for at := max(len(text)-MaxSign, 0); at < len(text); at++ {
		if sign := text[at:]; sign != ":-" && endsWord(text[:at], sign) && isSign(sign) {
			return sign
		}
	}
	return ""
}

// endsWord reports whether a word may end between two texts.
func endsWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return (after == "" || utf8.RuneStart(after[0])) && (!isSpacedLetter(last) || !isSpacedLetter(first))
}

// isSpacedLetter is true of the letters of scripts that put a space between a word and a currency sign.
func isSpacedLetter(r rune) bool {
	return unicode.IsLetter(r) && (r < utf8.RuneSelf || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// ISOCode returns the ISO 4217 code for a code, or for a sign that has one meaning. For any other text it returns "".
func ISOCode(text string) string {
	code := strings.ToUpper(text)
	if meanings := Currencies(text); len(meanings) == 1 {
		code = meanings[0]
	}
	switch code {
	case "RUR":
		return "RUB"
	case "BYN", "VES", "MRU", "SLE":
		// The library's table lacks the newest codes.
		return code
	}
	if _, err := currency.ParseISO(code); err != nil || code == "XXX" {
		return ""
	}
	return code
}

// HasNoCents reports whether prices in a currency are whole numbers.
func HasNoCents(code string) bool { return currencyConvention(code) == noDecimals }

// currencyConvention says what a currency settles about a lone separator before three digits.
// The euro settles nothing, since its countries differ and fuel is priced to three decimals.
func currencyConvention(code string) convention {
	switch code {
	case "JPY", "KRW", "CLP", "COP", "VND", "IDR", "HUF", "ISK", "PYG", "TWD", "KZT", "IRR", "IRT", "UZS", "AMD":
		return noDecimals
	case "KWD", "BHD", "OMR", "JOD", "LYD":
		return convention{point: decimals}
	case "TND":
		return convention{point: decimals, comma: decimals}
	case "USD", "GBP", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "CNY", "INR", "PKR", "LKR", "BDT", "THB", "MYR", "PHP", "ILS", "NGN", "KES", "ZAR",
		"AED", "SAR", "QAR", "EGP":
		return convention{comma: thousands}
	case "BRL", "ARS", "UYU", "TRY", "PLN", "CZK", "RON", "BGN", "HRK", "RSD", "MKD", "SEK", "NOK", "DKK", "RUB", "UAH":
		return convention{point: thousands}
	}
	return convention{}
}
