package table

import (
	"encoding/base64"
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"strconv"
	"strings"
)

// maxTokenSize covers the random part, three digits of units and an index mark.
const maxTokenSize = 11 + 4 + 12

// NewID returns a short random identifier.
func NewID() string { return encode(rand.Uint64()) }

func encode(n uint64) string {
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, n))
}

// Seal gives the item a fresh write token. After its random part the token says
// what the item costs, so the meter learns the price of the item that a write
// replaces from the write's condition, and no caller can understate it.
func Seal(it Item) Item {
	it.Token = ""
	it.Token = NewID() + "." + strconv.Itoa(WriteUnits(it.Size()+maxTokenSize))
	if mark := indexMark(it); mark != "" {
		it.Token += "." + mark
	}
	return it
}

func indexMark(it Item) string {
	if it.Stripe == "" {
		return ""
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(it.Stripe + "\x00" + it.Slot))
	return encode(h.Sum64())
}

// Units is what DynamoDB bills for the write in one replica if its condition
// holds: the larger of the old and the new item, and the index's share.
func (w Write) Units() int {
	_, facts, _ := strings.Cut(w.If, ".")
	digits, oldMark, _ := strings.Cut(facts, ".")
	units, _ := strconv.Atoi(digits)
	units = max(units, 1)
	newMark := ""
	if !w.Delete {
		units = max(units, WriteUnits(w.Size()))
		newMark = indexMark(w.Item)
	}
	switch {
	case oldMark == newMark:
		return units
	case oldMark == "" || newMark == "":
		return units + 1
	default:
		return units + 2
	}
}
