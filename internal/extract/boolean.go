package extract

import (
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"trawl/internal/extract/vocabulary"
)

var errBoolean = errors.New("neither yes nor no")

var schemaPrefix = regexp.MustCompile(`^(?:https?://(?:www\.)?schema\.org/|schema:)`)

// maxAnswer is how much of a text is read for a yes or a no, in bytes.
const maxAnswer = 2000

// toBoolean reads words and schema.org's availability. Something that is there and says nothing is true.
func toBoolean(v value, text string) (json.RawMessage, error) {
	if v.kind == elementValue && v.node.DataAtom == atom.Input {
		if kind := strings.ToLower(attributeOr(v.node, "type")); kind == "checkbox" || kind == "radio" {
			_, checked := attribute(v.node, "checked")
			return boolean(checked), nil
		}
	}
	words := schemaPrefix.ReplaceAllString(strings.ToLower(normalize(strings.ReplaceAll(text, "_", " "))), "")
	words = strings.TrimRight(words[:min(len(words), maxAnswer)], ".!/")
	switch {
	case v.present && (words == "" || words == "disabled"), words == "" && v.kind == elementValue:
		return boolean(true), nil
	case words == "":
		return nil, nil
	}
	if answer, known := answerIn(words); known || v.present {
		return boolean(answer || !known), nil
	}
	return nil, errBoolean
}

// answerIn reads a yes, a no or a notice about stock, in lower case. What can be ordered counts as in stock.
func answerIn(words string) (answer, known bool) {
	switch words {
	case "✓", "✔", "instock", "instoreonly", "onlineonly", "limitedavailability", "madetoorder", "presale":
		return true, true
	case "✗", "✘", "outofstock", "soldout", "reserved":
		return false, true
	}
	text := vocabulary.Read(words)
	// With a sign around it, as in "-1", a word is no plain answer.
	if text.Is(vocabulary.Yes|vocabulary.No) && text.Gap(0) == "" && text.Words[len(text.Words)-1].End == len(words) {
		return text.Is(vocabulary.Yes), true
	}
	stock := text.Stock()
	return stock != 0 && !vocabulary.IsUnavailable(stock), stock != 0
}

func boolean(b bool) json.RawMessage { return strconv.AppendBool(nil, b) }
