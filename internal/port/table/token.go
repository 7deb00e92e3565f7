package table

import (
	"crypto/rand"
	"encoding/base64"
	"strconv"
	"strings"
)

// maxTokenSize covers the random part, three digits of units and an index mark.
const maxTokenSize = 11 + 4 + 12

// NewID returns a short random identifier.
func NewID() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It cannot fail.
	return base64.RawURLEncoding.EncodeToString(random[:])
}

// Seal gives the item a fresh write token: a random ID, the item's size in write units, and a digest of its place in the due index.
// A write names the old token as its condition, so the meter can price the item that it replaces without reading it.
func Seal(it Item) Item { return seal(it, NewID()) }

// Amend returns a stored item with another body, and a token that is the same whenever the same amendment
// is made. change describes it. A copy that is run again can thus tell which items it has written.
func Amend(it Item, body []byte, change string) Item {
	it.Body = body
	return seal(it, Digest(it.Token, change))
}

func seal(it Item, id string) Item {
	it.Token = ""
	it.Token = id + "." + strconv.Itoa(WriteUnits(it.Size()+maxTokenSize))
	if mark := indexMark(it); mark != "" {
		it.Token += "." + mark
	}
	return it
}

func indexMark(it Item) string {
	if it.Stripe == "" {
		return ""
	}
	return Digest(it.Stripe, it.Slot)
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
