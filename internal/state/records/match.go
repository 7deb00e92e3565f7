package records

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
)

// NameField returns the field by which people know a record of the type. It is empty if none will do.
func NameField(c *crawl.Crawl, recordType string) string {
	var ids []string
	for _, rule := range c.Rules {
		if rule.Type == recordType {
			ids = append(ids, rule.ID...)
		}
	}
	fields := slices.DeleteFunc(slices.Clone(c.Fields(recordType)), func(f crawl.Field) bool {
		return f.Many || f.Type != "" && f.Type != crawl.Text
	})
	for _, fits := range []func(name string) bool{
		func(name string) bool { return name == "name" },
		func(name string) bool { return name == "title" },
		func(name string) bool { return strings.Contains(name, "title") || strings.Contains(name, "name") },
		func(name string) bool {
			return !slices.Contains(ids, name) && !slices.Contains([]string{"price", "currency"}, name)
		},
	} {
		if i := slices.IndexFunc(fields, func(f crawl.Field) bool { return fits(f.Name) }); i >= 0 {
			return fields[i].Name
		}
	}
	return ""
}

// matcher tells whether a stored record has every word of a search in its ID, URL or name.
// It reads the item's JSON in place, since decoding a million items would take ten times as long.
type matcher struct {
	words [][]byte
	// members are the names, in quotes, of the JSON members to look in. They are filed under their last letter, which rules out most others at once.
	members [256][][]byte
}

func (s *Store) newMatcher(text string) *matcher {
	m := &matcher{}
	for _, word := range searchWords(text) {
		m.words = append(m.words, appendFolded(nil, []byte(word)))
	}
	names := []string{"id", "url", "name", "title", "sku"}
	for _, recordType := range s.crawl.Types() {
		if name := NameField(s.crawl, recordType); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		last := name[len(name)-1]
		m.members[last] = append(m.members[last], quote(name))
	}
	return m
}

// searchWords splits a search. A URL gives its path and each parameter, without what differs between its spellings.
func searchWords(text string) []string {
	address := text
	if host, _, hasPath := strings.Cut(text, "/"); hasPath && strings.Contains(host, ".") && strings.Contains(text, "?") {
		address = "https://" + text
	}
	u, err := weburl.Parse(address)
	if err != nil || strings.ContainsFunc(text, unicode.IsSpace) {
		return strings.Fields(text)
	}
	_, address, _ = strings.Cut(u.Canonical(), "://")
	path, query, _ := strings.Cut(address, "?")
	path = strings.TrimSuffix(strings.TrimPrefix(path, "www."), "/")
	return append(strings.FieldsFunc(query, func(r rune) bool { return r == '&' }), path)
}

func (m *matcher) matches(body []byte) bool {
	if len(m.words) == 0 {
		return true
	}
	var room [512]byte
	searched := room[:0]
	for {
		colon := bytes.IndexByte(body, ':')
		if colon < 0 {
			break
		}
		before := body[:colon]
		body = body[colon+1:]
		if !m.looksIn(before) {
			continue
		}
		body = bytes.TrimPrefix(body, []byte(" "))
		if value := leadingString(body); value != nil {
			searched = append(appendFolded(searched, unquoted(value)), '\n')
			body = body[len(value):]
		}
	}
	for _, word := range m.words {
		if !bytes.Contains(searched, word) {
			return false
		}
	}
	return true
}

// looksIn reports whether some JSON ends with the name of a member that is searched. A colon within a text never follows a bare quote.
func (m *matcher) looksIn(before []byte) bool {
	if len(before) < 2 {
		return false
	}
	for _, member := range m.members[before[len(before)-2]] {
		if bytes.HasSuffix(before, member) {
			return true
		}
	}
	return false
}

// leadingString returns the JSON string that the text starts with, in its quotes, or nil.
func leadingString(text []byte) []byte {
	if len(text) == 0 || text[0] != '"' {
		return nil
	}
	for end := 1; ; end++ {
		next := bytes.IndexByte(text[end:], '"')
		if next < 0 {
			return nil
		}
		end += next
		backslashes := 0
		for text[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return text[:end+1]
		}
	}
}

func unquoted(value []byte) []byte {
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // A stored item is valid JSON.
	return []byte(text)
}

// appendFolded appends text in one case, and with a URL's escapes undone.
func appendFolded(out, text []byte) []byte {
	if bytes.IndexByte(text, '%') >= 0 {
		if plain, err := url.PathUnescape(string(text)); err == nil && utf8.ValidString(plain) {
			text = []byte(plain)
		}
	}
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			out = append(out, c)
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		i += size
		// Going through the upper case also joins the letters that have two lower ones, such as σ and ς.
		r = unicode.ToLower(unicode.ToUpper(r))
		if r == 'ß' {
			out = append(out, "ss"...)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
