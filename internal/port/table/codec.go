package table

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// Format is the version that every item and message is written with.
const Format = 1

const formatPrefix = `{"format":1,`

// Marshal writes a struct as a JSON object that carries the format version.
func Marshal(value any) ([]byte, error) {
	out := bytes.NewBuffer(append(make([]byte, 0, 512), formatPrefix[:len(formatPrefix)-1]...))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	body := bytes.TrimSuffix(out.Bytes(), []byte("\n"))
	brace := len(formatPrefix) - 1
	if body[brace+1] == '}' {
		return append(body[:brace], '}'), nil
	}
	body[brace] = ','
	return body, nil
}

// Unmarshal reads what Marshal wrote, and refuses a newer format.
func Unmarshal(body []byte, value any) error {
	if !bytes.HasPrefix(body, []byte(formatPrefix)) {
		var head struct{ Format int }
		if err := json.Unmarshal(body, &head); err != nil {
			return err
		}
		if head.Format > Format {
			return fmt.Errorf("it has format %d and this trawl reads up to format %d; upgrade trawl", head.Format, Format)
		}
	}
	return json.Unmarshal(body, value)
}

// Decode reads an item. A missing one gives the zero value.
func Decode[T any](it Item) (*Row[T], error) {
	row := &Row[T]{Key: it.Key, Token: it.Token}
	if it.Token == "" {
		return row, nil
	}
	if err := Unmarshal(it.Body, &row.Value); err != nil {
		return nil, fmt.Errorf("read item %s %s: %w", it.PK, it.SK, err)
	}
	return row, nil
}

// Indexed is a value that may be in the due index.
type Indexed interface {
	// Index returns the value's place in the due index, or empty strings to stay out of it.
	Index(key Key) (stripe, slot string)
}

// Expiring is a value with a time to live.
type Expiring interface {
	// Expiry is in Unix seconds, or zero for never.
	Expiry() int64
}

func (r *Row[T]) put() (Write, error) {
	body, err := Marshal(&r.Value)
	if err != nil {
		return Write{}, fmt.Errorf("encode item %s %s: %w", r.PK, r.SK, err)
	}
	it := Item{Key: r.Key, Body: body}
	if v, ok := any(&r.Value).(Indexed); ok {
		it.Stripe, it.Slot = v.Index(r.Key)
	}
	if v, ok := any(&r.Value).(Expiring); ok {
		it.Expires = v.Expiry()
	}
	return Write{Item: Seal(it), If: r.Token}, nil
}
