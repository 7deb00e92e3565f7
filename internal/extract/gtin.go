package extract

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

const gtinDigits = 14

var (
	errGTINLength = errors.New("not a GTIN")
	errGTINCheck  = errors.New("a GTIN with a wrong check digit")
)

// gtinLabel is what a page may write before the digits.
var gtinLabel = regexp.MustCompile(`(?i)^\s*(?:gtin|ean|upc|isbn|jan)(?:-?(?:8|12|13|14|a)[\s:])?\s*[:#]?`)

// toGTIN returns an EAN, a UPC or an ISBN-13 as 14 digits, in which form all spellings of one product are equal.
func toGTIN(v value, text string) (string, error) {
	digits := strings.Join(strings.Fields(strings.ReplaceAll(text[len(gtinLabel.FindString(text)):], "-", " ")), "")
	n := len(digits)
	// A JSON number cannot keep the zeros that a UPC starts with. In text, another length is another kind of code.
	_, isNumber := v.json.(json.Number)
	fits := n == 8 || 12 <= n && n <= gtinDigits || isNumber && (n == 10 || n == 11)
	if !fits || strings.Trim(digits, "0123456789") != "" || strings.Trim(digits, "0") == "" || isNumber && text != digits {
		return "", errGTINLength
	}
	digits = strings.Repeat("0", gtinDigits-n) + digits
	sum := 0
	for i, digit := range digits {
		weight := 1
		if i%2 == 0 {
			weight = 3
		}
		sum += weight * int(digit-'0')
	}
	if sum%10 != 0 {
		return "", errGTINCheck
	}
	return digits, nil
}
