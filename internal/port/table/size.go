package table

import "bytes"

// Size is an upper bound, and a close one, of the bytes that DynamoDB counts for the item.
func (it Item) Size() int {
	size := len(AttrPK) + len(it.PK) + len(AttrSK) + len(it.SK) + len(AttrToken) + len(it.Token) + bodySize(it.Body)
	if it.Stripe != "" {
		size += len(AttrStripe) + len(it.Stripe) + len(AttrSlot) + len(it.Slot)
	}
	if it.Expires != 0 {
		size += len(AttrExpires) + 8
	}
	return size
}

// What DynamoDB cannot hold as a plain attribute, its adapter keeps as JSON text: a
// number with more digits, nesting that is deeper, and an object with an empty name.
const (
	MaxDigits = 38
	MaxDepth  = 30
)

// bodySize follows DynamoDB's rules: text by its bytes, a number by half its
// digits, three bytes for a list or map and one for each element.
func bodySize(body []byte) int {
	size, depth, asText := 0, 0, 0
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			start := i
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i += escapeExcess(body[i:])
				}
				size++
			}
			if i == start+1 && bytes.HasPrefix(bytes.TrimSpace(body[min(i+1, len(body)):]), []byte(":")) {
				asText = len(body)
			}
		case c == '{' || c == '[':
			size += 4
			depth++
			if depth > MaxDepth+1 {
				asText = len(body)
			}
		case c == '}' || c == ']':
			depth--
		case c == ',' || c == 't' || c == 'f' || c == 'n' || c == '-':
			size++
		case c >= '0' && c <= '9':
			length, counted := numberSize(body[i:])
			i, size = i+length-1, size+counted
		}
	}
	return size + asText
}

// escapeExcess is the least number of bytes by which a JSON escape is longer than the character that it stands for.
func escapeExcess(escape []byte) int {
	switch {
	case len(escape) < 6 || escape[1] != 'u':
		return 1
	case escape[2] == '0' && escape[3] == '0' && escape[4] < '8':
		return 5
	default:
		return 3
	}
}

// numberSize measures the number at the start of text.
func numberSize(text []byte) (length, size int) {
	scaled := false
	for ; length < len(text); length++ {
		if c := text[length]; c == 'e' || c == 'E' || c == '+' || c == '-' {
			scaled = true
		} else if c != '.' && (c < '0' || c > '9') {
			break
		}
	}
	if scaled || length > MaxDigits {
		return length, length
	}
	return length, (length+1)/2 + 1
}

// WriteUnits is what writing an item of this size costs in one replica.
func WriteUnits(size int) int { return max(1, (size+1023)/1024) }

// ReadUnits is what a consistent read of this many bytes costs.
func ReadUnits(size int) int { return max(1, (size+4095)/4096) }
