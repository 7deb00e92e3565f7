package extract

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

var errBoolean = errors.New("neither yes nor no")

var (
	schemaPrefix = regexp.MustCompile(`^(?:https?://(?:www\.)?schema\.org/|schema:)`)
	yesWord      = regexp.MustCompile(`^(?:true|yes|y|1|on|ja|oui|s[ií]|sì|sim|да|✓|✔|checked|selected|enabled|active|` +
		`instock|instoreonly|onlineonly|limitedavailability|madetoorder|pre-?order|presale|backorder)$`)
	noWord = regexp.MustCompile(`^(?:false|no|n|0|off|nein|non|nee|não|нет|✗|✘|none|disabled|inactive|` +
		`outofstock|soldout|discontinued|reserved)$`)
	// A phrase may have more around it: "In stock (22 available)".
	noPhrase = regexp.MustCompile(`\b(?:out of stock|sold out|unavailable|ausverkauft|vergriffen|indisponible|rupture|agotado|` +
		`esaurito|uitverkocht|esgotado)\b|épuisé|^0 (?:in stock|available)`)
	yesPhrase = regexp.MustCompile(`\b(?:in stock|available|auf lager|lieferbar|verfügbar|vorrätig|en stock|disponible|` +
		`disponibile|op voorraad|em estoque)\b`)
	negation = regexp.MustCompile(`\b(?:not|no|none|nicht|non|niet|pas)\b|n't`)
	// These speak of another time: "back in stock soon", "notify me when available".
	later = regexp.MustCompile(`\b(?:when|soon|from|again|bald|wieder|ab|bientôt)\b`)
)

// toBoolean reads words and schema.org's availability. Something that is there and says nothing is true.
func toBoolean(v value, text string) (json.RawMessage, error) {
	if v.kind == elementValue && v.node.DataAtom == atom.Input {
		if kind := strings.ToLower(attributeOr(v.node, "type")); kind == "checkbox" || kind == "radio" {
			_, checked := attribute(v.node, "checked")
			return boolean(checked), nil
		}
	}
	words := schemaPrefix.ReplaceAllString(strings.ToLower(normalize(strings.ReplaceAll(text, "_", " "))), "")
	words = strings.TrimRight(words, ".!/")
	switch {
	case v.present && (words == "" || words == "disabled"), words == "" && v.kind == elementValue:
		return boolean(true), nil
	case words == "":
		return nil, nil
	case noWord.MatchString(words), noPhrase.MatchString(words):
		return boolean(false), nil
	case yesWord.MatchString(words):
		return boolean(true), nil
	case yesPhrase.MatchString(words) && !later.MatchString(words):
		return boolean(!negation.MatchString(words)), nil
	case v.present:
		return boolean(true), nil
	}
	return nil, errBoolean
}

func boolean(b bool) json.RawMessage { return strconv.AppendBool(nil, b) }
