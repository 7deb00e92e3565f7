package judge

import (
	"encoding/base64"
	"encoding/binary"

	"trawl/internal/state/frontier"
)

// shape is what is remembered of a page's last good answer, to compare the next one
// with. It holds short hashes only, so that the page's item stays within one write unit.
type shape struct {
	// rules identifies the record rules. Under other rules, kind and fields mean nothing.
	rules uint16
	// headline is a hash of the title and the first heading, and words of the same without
	// their digits. Both are zero if the page has neither.
	headline, words uint16
	// target is a hash of where the page redirected to, and zero if it did not.
	target uint16
	// body is a hash of the whole body, and zero if that is not known.
	body uint16
	// content is a hash of the page's records and links.
	content uint32
	// kind is one more than the index of the first rule that gave a record, and zero if none did.
	kind uint8
	// fields has a byte for each field of each rule: a hash of its values, or zero for none.
	fields []byte
}

// fixedBytes is the length of an encoded shape without its fields.
const fixedBytes = 15

func (s *shape) encode() frontier.Shape {
	b := make([]byte, 0, fixedBytes+len(s.fields))
	for _, hash := range [...]uint16{s.rules, s.headline, s.words, s.target, s.body} {
		b = binary.BigEndian.AppendUint16(b, hash)
	}
	b = append(binary.BigEndian.AppendUint32(b, s.content), s.kind)
	return frontier.Shape(base64.RawURLEncoding.EncodeToString(append(b, s.fields...)))
}

// decode reports false if no shape was stored.
func decode(stored frontier.Shape) (shape, bool) {
	b, err := base64.RawURLEncoding.DecodeString(string(stored))
	if err != nil || len(b) < fixedBytes {
		return shape{}, false
	}
	order := binary.BigEndian
	return shape{
		rules: order.Uint16(b), headline: order.Uint16(b[2:]), words: order.Uint16(b[4:]), target: order.Uint16(b[6:]),
		body: order.Uint16(b[8:]), content: order.Uint32(b[10:]), kind: b[14], fields: b[fixedBytes:],
	}, true
}

// sharesValue reports whether any field has the same value in both shapes.
func (s *shape) sharesValue(other *shape) bool {
	for i := range min(len(s.fields), len(other.fields)) {
		if s.rules == other.rules && s.fields[i] != 0 && s.fields[i] == other.fields[i] {
			return true
		}
	}
	return false
}

// SameContent reports whether two answers had the same records and links, as far as is known.
func SameContent(a, b frontier.Shape) bool {
	first, known := decode(a)
	second, alsoKnown := decode(b)
	return !known || !alsoKnown || first.content == second.content
}

// hash is FNV-1a. Unlike package fnv it takes a string without copying it, and it runs for every link.
func hash[Text ~string | ~[]byte](h uint32, text Text) uint32 {
	const prime = 16777619
	for i := range len(text) {
		h = (h ^ uint32(text[i])) * prime
	}
	return h
}

// hashStart is FNV-1a's offset basis.
const hashStart uint32 = 2166136261

// short folds a hash into 16 bits that are never all zero.
func short(h uint32) uint16 { return max(1, uint16(h^h>>16)) }
