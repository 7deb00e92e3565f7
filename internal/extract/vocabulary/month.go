package vocabulary

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/ar"
	"github.com/go-playground/locales/bg"
	"github.com/go-playground/locales/bs"
	"github.com/go-playground/locales/ca"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/et"
	"github.com/go-playground/locales/fa"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/he"
	"github.com/go-playground/locales/hi"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/is"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/ms"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/sk"
	"github.com/go-playground/locales/sl"
	"github.com/go-playground/locales/sr"
	srlatn "github.com/go-playground/locales/sr_Latn"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/th"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
)

// monthName is one way of writing a month, as plainMonth spells it.
type monthName struct {
	language, name string
	month          int
}

// monthNames holds the full and short names that Unicode's CLDR has for use in dates. It is built on first use.
var monthNames = sync.OnceValue(func() []monthName {
	// These are in common use, but CLDR lacks them.
	names := []monthName{{"de", "jänner", 1}, {"de", "maerz", 3}, {"de", "mrz", 3}, {"hr", "studenog", 11}}
	for _, newLocale := range []func() locales.Translator{
		ar.New, bg.New, bs.New, ca.New, cs.New, da.New, de.New, el.New, en.New, es.New, et.New, fa.New, fi.New,
		fr.New, he.New, hi.New, hr.New, hu.New, id.New, is.New, it.New, lt.New, lv.New, ms.New, nb.New, nl.New,
		pl.New, pt.New, ro.New, ru.New, sk.New, sl.New, sr.New, srlatn.New, sv.New, th.New, tr.New, uk.New,
	} {
		locale := newLocale()
		language, _, _ := strings.Cut(locale.Locale(), "_")
		for month := time.January; month <= time.December; month++ {
			for _, name := range []string{locale.MonthWide(month), locale.MonthAbbreviated(month)} {
				names = append(names, monthName{language, plainMonth(name), int(month)})
			}
		}
	}
	return names
})

// plainMonth spells a month's name without case, accents, stops, or the "of" that Catalan puts before it.
func plainMonth(name string) string {
	for _, of := range []string{"de ", "d’", "d'"} {
		name = strings.TrimPrefix(name, of)
	}
	return strings.NewReplacer(".", "", "׳", "").Replace(Unaccented(name))
}

// Month returns the month that a word names or starts to name, from 1 to 12, or zero. Languages disagree:
// "listopada" is November in Polish and October in Croatian. So the language of the locale comes
// first, then the widespread ones, and then the rest, as long as they agree.
func Month(word, language string) (month int, isAmbiguous bool) {
	const shortestStart = 3
	word = plainMonth(word)
	isWidespread := func(m monthName) bool {
		return slices.Contains([]string{"en", "de", "fr", "es", "it", "nl", "pt", "sv", "ru"}, m.language)
	}
	// Hebrew joins "in" to the month.
	equals := func(m monthName) bool { return m.name == word || m.language == "he" && "ב"+m.name == word }
	starts := func(m monthName) bool { return len(word) >= shortestStart && strings.HasPrefix(m.name, word) }
	for _, fits := range []func(monthName) bool{
		func(m monthName) bool { return m.language == language && equals(m) },
		func(m monthName) bool { return isWidespread(m) && starts(m) },
		func(m monthName) bool { return m.language == language && starts(m) },
		equals,
	} {
		for _, m := range monthNames() {
			switch {
			case !fits(m):
			case month != 0 && month != m.month:
				return 0, true
			default:
				month = m.month
			}
		}
		if month != 0 {
			return month, false
		}
	}
	return 0, false
}
