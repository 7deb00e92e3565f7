package table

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

// bodySize follows DynamoDB's rules: text by its bytes, a number by half its
// digits, three bytes for a list or map and one for each element.
func bodySize(body []byte) int {
	size := 0
	for i := 0; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
				size++
			}
		case c == '{' || c == '[':
			size += 4
		case c == ',' || c == 't' || c == 'f' || c == 'n':
			size++
		case c >= '0' && c <= '9':
			start := i
			for i+1 < len(body) && (body[i+1] >= '0' && body[i+1] <= '9' || body[i+1] == '.') {
				i++
			}
			size += (i-start)/2 + 4
		}
	}
	return size
}

// WriteUnits is what writing an item of this size costs in one replica.
func WriteUnits(size int) int { return max(1, (size+1023)/1024) }

// ReadUnits is what a consistent read of this many bytes costs.
func ReadUnits(size int) int { return max(1, (size+4095)/4096) }
