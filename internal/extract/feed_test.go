package extract

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const csvRule = `each: {csv: true}, id: sku, fields: {sku: {column: sku}, name: {column: Product name}, price: {column: price, type: decimal}}`

func inUTF16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestUnpackedXMLInUTF16IsReadAsXML(t *testing.T) {
	page := pageOf("application/gzip", inUTF16(`<?xml version="1.0" encoding="UTF-16"?><items><item><id>é</id></item></items>`))
	equal(t, lines(run(t, ruleIn(t, `each: item, id: id, fields: {id: id}`), page)), []string{`é {"id":"é"}`})
}

func TestCSVIsReadHoweverItWasSaved(t *testing.T) {
	const clean = "sku,Product name,price\n007,\"Café, \"\"big\"\"\nmug\",9.90\nB,24\" <b>screen,12\n"
	const semicolons = "sku;Product name;price\n007;\"Café, \"\"big\"\"\nmug\";9,90\nB;24\" <b>screen;12\n"
	wide := inUTF16(strings.ReplaceAll(semicolons, ";", "\t"))
	legacy, _ := charmap.Windows1252.NewEncoder().String(clean)
	for name, body := range map[string]string{
		"clean": clean, "semicolons": semicolons, "UTF-16 with tabs": wide, "windows-1252": legacy,
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"sep line":     "sep=;\r\n" + semicolons,
		"title rows":   "Export of prices, by price\n\n" + clean + ",,\n\n\x1a",
		"loud header":  strings.Replace(clean, "sku,Product name,", `"SKU" , PRODUCT  NAME,`, 1),
		"padded":       strings.Replace(clean, "screen,", "screen\x00\x00,", 1),
		"joined":       clean + "\uFEFF" + clean,
	} {
		for _, contentType := range []string{"text/csv", "text/csv; charset=utf-8", "text/html", "application/octet-stream", "application/vnd.ms-excel"} {
			t.Run(name+" as "+contentType, func(t *testing.T) {
				page := pageOf(contentType, body)
				page.FromSeed = true
				result := run(t, ruleIn(t, csvRule), page)
				equal(t, lines(result), []string{`007 {"name":"Café, \"big\"\nmug","price":9.90,"sku":"007"}`, `B {"name":"24\" <b>screen","price":12,"sku":"B"}`})
				equal(t, result.Rules[0].Problems, nil)
			})
		}
	}
}

func TestCSVThatWouldGiveWrongValuesSaysWhy(t *testing.T) {
	result := run(t, ruleIn(t, csvRule), pageOf("text/csv", "sku,price\nA,1,50\nB,2\nC\n"))
	equal(t, lines(result), []string{`B {"price":2,"sku":"B"}`, `C {"sku":"C"}`})
	equal(t, result.Rules[0].Problems, map[string]int{"name: no such column": 1, "row with too many cells": 1})
	for body, want := range map[string]string{
		"Too many requests":      `no row names a column that the rules read; the first is "Too many requests"`,
		"sku,price,price\nA,1,2": `two columns are named "price"`,
		"PK\x03\x04sku":          "not CSV text",
	} {
		if _, err := extractor(t, ruleIn(t, csvRule)).Extract(t.Context(), pageOf("text/csv", body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", body, err, want)
		}
	}
}

func TestJSONLinesAndJSONPAreReadUnderAnyType(t *testing.T) {
	c := ruleIn(t, `each: {json: '$[*]'}, id: n, fields: {n: {json: $.n}}`)
	for _, body := range []string{"{\"n\":1}\r\n\r\n{\"n\":2}\r\n", `/**/ jQuery1_2([{"n":1},{"n":2}]);`, inUTF16("{\"n\":1}\n{\"n\":2}\n")} {
		for _, contentType := range []string{"application/x-ndjson", "application/javascript", "text/plain", "text/html", ""} {
			equal(t, lines(run(t, c, pageOf(contentType, body))), []string{`1 {"n":1}`, `2 {"n":2}`})
		}
	}
	equal(t, lines(run(t, c, pageOf("application/jsonl", `{"n":1}`))), []string{`1 {"n":1}`})
}

// readFeed returns all the records of a page that may overflow.
func readFeed(t *testing.T, keys string, page Response) (Result, error) {
	var more []Record
	page.Overflow = func(r Record) error {
		more = append(more, r)
		return nil
	}
	result, err := extractor(t, ruleIn(t, keys)).Extract(t.Context(), page)
	if len(result.Records) > heldRecords {
		t.Errorf("the result holds %d records", len(result.Records))
	}
	result.Records = append(result.Records, more...)
	return result, err
}

func TestFeedsTooLongToDecodeAreReadAnItemAtATime(t *testing.T) {
	const n = maxRecords + 1
	entry := `{"n":"%d","pad":[` + strings.Repeat("{},", 12) + `0]}`
	inList := `{"data":{"items":[` + numbered(entry+",", n) + `null],"shop":"acme"}}`
	xml := "<rss><channel><title>acme</title>\r\n" + numbered("<item><g:id>%d</g:id>"+strings.Repeat("<x></x>", 24)+"</item>\r\n", n) + "</channel></rss>"
	for _, test := range []struct{ body, keys string }{
		{inList, `each: {json: '$.data.items[*]'}, fields: {n: {json: $.n}, shop: {json: $.shop, from: parent}}`},
		{inList, `each: {json: $.data.items}, fields: {n: {json: $.n}, shop: {json: $.data.shop, from: page}}`},
		{numbered(entry+"\n", n), `each: {json: '$[?@.n]'}, fields: {n: {json: $.n}, shop: {value: acme}}`},
		{xml, `each: item, fields: {n: 'g\:id', shop: {css: title, from: page}}`},
		{xml, `each: {xpath: //item}, fields: {n: {xpath: 'g:id'}, shop: {xpath: /rss/channel/title}}`},
		{"n\n" + numbered("%d\n", n), `each: {csv: true}, fields: {n: {column: n}, shop: {value: acme}}`},
	} {
		result, err := readFeed(t, "id: n, "+test.keys, pageOf("", test.body))
		if err != nil || len(result.Records) != n {
			t.Fatalf("%s: %d records, %v", test.keys, len(result.Records), err)
		}
		for i, line := range lines(result) {
			if want := fmt.Sprintf(`%d {"n":"%[1]d","shop":"acme"}`, i); line != want {
				t.Fatalf("%s: got %s, want %s", test.keys, line, want)
			}
		}
	}
	for _, test := range []struct{ body, keys, want string }{
		{inList[:len(inList)-40], `each: {json: $.data.items}, fields: {n: {json: $.n}}`, "not valid JSON"},
		{xml, `each: 'item:first-child', fields: {n: x}`, "it selects by position"},
		{xml, `fields: {n: {xpath: count(//item)}}`, "one value from the whole feed"},
		{xml, `each: channel, fields: {n: x}`, "holds the feed's items"},
	} {
		if _, err := readFeed(t, test.keys, jsonPage(test.body)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", test.keys, err, test.want)
		}
	}
}
