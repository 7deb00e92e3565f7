package product

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
)

// signs maps a way of writing a currency, in lower case, to the currencies written so.
var signs = readSigns(`€ euro euros eur евро=EUR; £=GBP; $=USD CAD AUD NZD MXN CLP COP ARS UYU SGD HKD TWD; ＄=TWD HKD; us$ u$s=USD;
	c$ ca$ cad$ cdn$=CAD; a$ au$ aud$=AUD; nz$=NZD; s$ sg$=SGD; hk$=HKD; nt$=TWD; mx$=MXN; r$=BRL; ¥ ￥=JPY CNY; 円=JPY; 元=CNY TWD HKD; rmb=CNY;
	₩ ￦ 원=KRW; ₹=INR; rs rs. ₨=INR PKR LKR NPR; ₽ руб руб. рублей рубля р. р=RUB BYN; ₴ грн грн.=UAH; ₸ тг тг. тенге=KZT; ₺ tl=TRY; zł zl=PLN; kč=CZK; ft=HUF;
	lei=RON MDL; лв лв.=BGN; kn=HRK; din din. дин=RSD; kr kr. :-=SEK NOK DKK ISK; fr. sfr.=CHF; ₪ ש"ח=ILS; ฿ บาท=THB; ₫ đ vnđ=VND; rp rp.=IDR; rm=MYR;
	₱=PHP; ₦=NGN; ksh=KES; ৳=BDT; ₾=GEL; ₼=AZN; ֏=AMD; сум=UZS; s/ s/.=PEN; r=ZAR; dh dhs=MAD AED; ر.س ريال=SAR QAR OMR; د.إ درهم=AED MAD; ج.م جنيه=EGP;
	د.ك kd=KWD; تومان=`)

// codes are the ISO codes that are read in running text. Others are also words, as ALL and TOP are.
const codes = "USD EUR GBP CAD AUD NZD CHF JPY CNY HKD TWD SGD KRW INR PKR LKR BDT RUB UAH KZT BYN TRY PLN CZK HUF RON BGN HRK RSD SEK NOK DKK ISK " +
	"ILS THB VND IDR MYR PHP ZAR NGN KES EGP MAD TND AED SAR QAR KWD BHD OMR JOD BRL MXN ARS CLP COP PEN UYU GEL BAM MKD"

// maxSign is the length of the longest sign, in bytes.
const maxSign = 12

func readSigns(list string) map[string][]string {
	table := map[string][]string{}
	for entry := range strings.SplitSeq(list, ";") {
		spellings, meanings, _ := strings.Cut(entry, "=")
		for spelling := range strings.FieldsSeq(spellings) {
			table[spelling] = strings.Fields(meanings)
		}
	}
	table["us $"], table["au $"], table["c $"] = table["us$"], table["au$"], table["c$"]
	for code := range strings.FieldsSeq(codes) {
		table[strings.ToLower(code)] = []string{code}
	}
	return table
}

func isSign(s string) bool {
	_, ok := signs[strings.ToLower(s)]
	// In lower case, "try", "cad" and "pen" are words.
	if ok && len(s) == 3 && isLower(s[2]) && strings.Contains(codes, strings.ToUpper(s)) {
		return strings.EqualFold(s, "eur")
	}
	return ok && s != "r" && s != "ft"
}

// currencyAt returns the currency sign that starts the text.
func currencyAt(text string) string {
	for n := min(len(text), maxSign); n > 0; n-- {
		if sign := text[:n]; isSign(sign) && sign != "R" && !joined(sign, text[n:]) {
			return sign
		}
	}
	return ""
}

// currencyBefore returns the currency sign that ends the text.
func currencyBefore(text string) string {
	for n := min(len(text), maxSign); n > 0; n-- {
		if at := len(text) - n; isSign(text[at:]) && text[at:] != ":-" && !joined(text[:at], text[at:]) {
			return text[at:]
		}
	}
	return ""
}

// names reports whether an ISO code says which currency a sign is, as in "$25 CAD".
func names(code, sign string) bool {
	meanings := signs[strings.ToLower(sign)]
	return len(meanings) > 1 && slices.Contains(meanings, code)
}

// joined reports whether a word runs from the end of a into b.
func joined(a, b string) bool {
	last, _ := utf8.DecodeLastRuneInString(a)
	first, _ := utf8.DecodeRuneInString(b)
	return unicode.IsLetter(last) && unicode.IsLetter(first) && !unspaced(last) && !unspaced(first)
}

// isoCode reads a declared currency, which may be a sign that has one meaning.
func isoCode(text string) string {
	if meanings := signs[strings.ToLower(text)]; len(meanings) == 1 {
		return meanings[0]
	}
	code := strings.ToUpper(text)
	if code == "RUR" {
		return "RUB"
	}
	// The library's table lacks the newest codes.
	if _, err := currency.ParseISO(code); err != nil && !slices.Contains([]string{"BYN", "VES", "MRU", "SLE"}, code) || code == "XXX" {
		return ""
	}
	return code
}

// currencyOf says what a sign means on this page. "$" and "kr" need a country.
func (r *reading) currencyOf(sign string) string {
	meanings := signs[strings.ToLower(sign)]
	if len(meanings) == 1 {
		return meanings[0]
	}
	var local []string
	for _, t := range r.claims.tallies(Currency) {
		local = append(local, t.best.value)
	}
	for _, code := range append(local, r.currencies...) {
		if slices.Contains(meanings, code) {
			return code
		}
	}
	return ""
}

// localCurrencies lists the currencies of the countries that the domain and the languages point to.
func (r *reading) localCurrencies() []string {
	var regions []language.Region
	host := r.address.canonical.Hostname()
	if tld := host[strings.LastIndex(host, ".")+1:]; len(tld) == 2 && tld != "co" {
		if region, err := language.ParseRegion(tld); err == nil {
			regions = append(regions, region)
		}
	}
	for _, name := range []string{r.pageLanguage(), r.locale} {
		tag := language.Make(name)
		base, _ := tag.Base()
		// English and Spanish alone name no country; Swedish does.
		if region, sure := tag.Region(); name != "" && (sure == language.Exact || !slices.Contains([]string{"en", "es", "fr", "ar"}, base.String())) {
			regions = append(regions, region)
		}
	}
	var local []string
	for _, region := range regions {
		if unit, ok := currency.FromRegion(region); ok {
			local = append(local, strings.Replace(unit.String(), "BYR", "BYN", 1))
		}
	}
	return local
}

func (r *reading) pageLanguage() string {
	return strings.ReplaceAll(cmp.Or(r.meta["lang"], r.meta["og:locale"]), "_", "-")
}

// hasMills and hasNoCents say how many decimals prices in a currency have.
func hasMills(code string) bool {
	return slices.Contains([]string{"KWD", "BHD", "OMR", "JOD", "TND", "LYD"}, code)
}

func hasNoCents(code string) bool {
	return slices.Contains([]string{"JPY", "KRW", "CLP", "COP", "VND", "IDR", "HUF", "ISK", "PYG", "TWD", "KZT"}, code)
}
