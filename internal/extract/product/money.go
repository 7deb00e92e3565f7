package product

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
)

// readAmounts gives each amount its value. The declared currency comes first, since it may settle a separator.
func (r *reading) readAmounts(declared []item) {
	r.localCurrencies = r.countryCurrencies()
	for _, it := range declared {
		for _, offer := range it.node.offers() {
			r.localCurrencies = slices.Insert(r.localCurrencies, 0, number.ISOCode(offer.text("priceCurrency")))
			break
		}
	}
	r.localCurrencies = slices.Insert(r.localCurrencies, 0, number.ISOCode(cmp.Or(r.meta["product:price:currency"], r.meta["og:price:currency"])))
	marks := map[byte]int{}
	for _, a := range r.amounts {
		if outline.EndsInCents(a.digits) {
			marks[a.digits[len(a.digits)-3]]++
		}
	}
	r.decimalMark = map[int]byte{1: '.', -1: ','}[cmp.Compare(marks['.'], marks[','])]
	r.shown = map[string]bool{}
	for _, a := range r.amounts {
		a.value, a.isAmbiguous = r.readDigits(a.digits, r.currencyOf(a.sign))
		r.shown[canonical(Price, a.value)] = true
		if a.isAmbiguous {
			r.shown[canonical(Price, onlyDigits(a.digits))], r.shown[canonical(Price, strings.Replace(a.digits, ",", ".", 1))] = true, true
		}
	}
}

// shows reports whether some amount in the text has a value.
func (r *reading) shows(value string) bool { return value != "" && r.shown[canonical(Price, value)] }

// spells reports whether the text has a price's digits and cents in any form: grouped, split over elements, or without a sign.
func (r *reading) spells(value string) bool {
	const between = `[^\pL\d]`
	whole, cents, _ := strings.Cut(canonical(Price, value), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + between + "{0,3}" + whole[at:]
	}
	pattern := regexp.MustCompile(whole + between + "{1,5}" + cents + `\b`)
	return slices.ContainsFunc(pattern.FindAllStringIndex(r.page.Text, maxAmounts), func(span []int) bool {
		return span[0] == 0 || !strings.ContainsAny(r.page.Text[span[0]-1:span[0]], "0123456789.,")
	})
}

// readDigits reads a number as it is shown to people. The value is empty unless it is positive.
func (r *reading) readDigits(digits, code string) (value string, isAmbiguous bool) {
	if whole, cents, ok := strings.Cut(digits, string(outline.CentsMark)); ok {
		return positive(number.ParsePoint(onlyDigits(whole) + "." + cents)), false
	}
	value, err := number.ParseIn(digits, code, r.locale)
	if !errors.Is(err, number.ErrAmbiguous) {
		return positive(value, err), false
	}
	// What is left is one mark before three digits, as in 2.475. Templates often keep
	// a wrong lang, so the page's language may only confirm the usual case, a group.
	mark, grouped := digits[len(digits)-4], onlyDigits(digits)
	inLanguage, _ := number.Parse(digits, r.language())
	switch {
	case inLanguage == grouped, r.decimalMark != 0 && r.decimalMark != mark:
		return grouped, false
	case r.decimalMark == mark:
		return strings.Replace(digits, ",", ".", 1), false
	case mark == ',' && (code != "" && code != "EUR" || r.language() == ""):
		return grouped, false
	}
	return "", true
}

// readDeclaredPrice reads a price that is meant for machines. It should have a decimal
// point and nothing else, but is often the text that people see.
func (r *reading) readDeclaredPrice(text, code string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return r.readShownPrice(text, code)
	}
	whole, decimals, _ := strings.Cut(text, ".")
	if len(whole) <= 3 && len(decimals) == 3 && !r.shows(text) && (number.HasNoCents(code) || r.shows(whole+decimals)) {
		text = whole + decimals
	}
	return positive(number.ParsePoint(text))
}

// readShownPrice reads the first amount in a short text.
func (r *reading) readShownPrice(text, code string) string {
	const longestLabel = 24
	digits, start := digitsFrom(text, 0)
	if digits == "" || start > longestLabel {
		return ""
	}
	sign := cmp.Or(number.SignAtEnd(strings.TrimSuffix(text[:start], " ")), number.SignAtStart(strings.TrimPrefix(text[start+len(digits):], " ")))
	value, _ := r.readDigits(digits, cmp.Or(code, r.currencyOf(sign)))
	if value != "" && sign == "" && number.MinorUnit(digits, text[start+len(digits):], r.language()) != "" {
		return number.FromCents(value)
	}
	return value
}

// positive drops zero, which shops write for "no price", and the noise of floating point.
func positive(value string, err error) string {
	const largestPrice, mostDecimals = 1e12, 8
	whole, decimals, _ := strings.Cut(value, ".")
	switch {
	case err != nil || asFloat(value) <= 0 || asFloat(value) >= largestPrice:
		return ""
	case len(decimals) > 3 && strings.Trim(decimals[2:], "0") == "":
		return whole + "." + decimals[:2]
	case len(decimals) > mostDecimals:
		return canonical(Price, value)
	}
	return value
}

// asFloat is for comparing only; values keep their digits.
func asFloat(value string) float64 {
	amount, _ := strconv.ParseFloat(value, 64)
	return amount
}

// addsTax reports whether one price is another with tax, at a rate that some country has, allowing for rounding.
func addsTax(net, gross string) bool {
	rounding := 0.015
	if asFloat(gross) == math.Round(asFloat(gross)) && asFloat(gross) >= 100 {
		rounding = 1
	}
	rates := []float64{2.6, 4, 5, 5.5, 6, 7, 7.7, 8, 8.1, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 25.5, 27}
	return slices.ContainsFunc(rates, func(rate float64) bool { return math.Abs(asFloat(net)*(1+rate/100)-asFloat(gross)) < rounding })
}

// currencyOf says what a sign means on this page, or returns "". "$" and "kr" need a declaration or a country.
func (r *reading) currencyOf(sign string) string {
	meanings := number.Currencies(sign)
	if len(meanings) == 1 {
		return meanings[0]
	}
	var known []string
	for _, t := range r.claims.tallies(Currency) {
		known = append(known, t.best.value)
	}
	for _, code := range append(known, r.localCurrencies...) {
		if slices.Contains(meanings, code) {
			return code
		}
	}
	return ""
}

// countryCurrencies lists the currencies of the countries that the domain and the languages point to.
func (r *reading) countryCurrencies() []string {
	var regions []language.Region
	host := r.address.canonical.Hostname()
	if tld := host[strings.LastIndex(host, ".")+1:]; len(tld) == 2 && tld != "co" {
		region, _ := language.ParseRegion(tld) // An unknown region has no currency.
		regions = append(regions, region)
	}
	for _, name := range []string{r.language(), r.locale} {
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

// language is the one that the page says it is in.
func (r *reading) language() string {
	return strings.ReplaceAll(cmp.Or(r.meta["lang"], r.meta["og:locale"]), "_", "-")
}
