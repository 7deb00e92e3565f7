package export

import (
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"slices"

	"github.com/parquet-go/parquet-go"

	"trawl/internal/crawl"
)

const (
	// A decimal column is DECIMAL(38, 18), the widest that common readers take.
	decimalPrecision = 38
	decimalScale     = 18
	decimalBytes     = 16

	// rowGroupBytes bounds what is held in memory.
	rowGroupBytes = 32 << 20
)

// Parquet's definition levels, which say how much of a value exists: nothing, the value or
// an empty list, a list with a null element, or a list with an element.
const (
	levelNull = iota
	levelValue
	levelNullElement
	levelElement
)

// Parquet writes the records' own columns, then the fields in their declared
// types, then "_extra" for the values that those cannot hold exactly.
func Parquet(w io.Writer, fields []crawl.Field) Sink {
	columns := slices.Concat(recordColumns(), fieldColumns(fields), []column{{name: extraColumn}})
	return newParquet(w, columns, recordRow)
}

// PagesParquet writes pages as Parquet does records.
func PagesParquet(w io.Writer) PageSink { return newParquet(w, pageColumns(), pageRow) }

type parquetWriter[T any] struct {
	out      *parquet.GenericWriter[any]
	columns  []column
	row      func(T) (row, error)
	values   parquet.Row
	buffered int
}

func newParquet[T any](w io.Writer, columns []column, toRow func(T) (row, error)) Writer[T] {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		node := parquet.Optional(parquetType(c.kind))
		if c.list {
			node = parquet.Optional(parquet.List(node))
		}
		root.Group[c.name] = node
		root.fields = append(root.fields, parquet.Group{c.name: node}.Fields()...)
	}
	out := parquet.NewGenericWriter[any](w, parquet.NewSchema("trawl", root),
		// These are the settings that the oldest readers understand.
		parquet.Compression(&parquet.Snappy), parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1))
	return &parquetWriter[T]{out: out, columns: columns, row: toRow}
}

// orderedGroup keeps the columns in our order; a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func parquetType(k kind) parquet.Node {
	switch k {
	case integerKind:
		return parquet.Int(64)
	case decimalKind:
		return parquet.Decimal(decimalScale, decimalPrecision, parquet.FixedLenByteArrayType(decimalBytes))
	case booleanKind:
		return parquet.Leaf(parquet.BooleanType)
	case timeKind:
		return parquet.Timestamp(parquet.Microsecond)
	default:
		return parquet.String()
	}
}

func (p *parquetWriter[T]) Write(value T) error {
	r, err := p.row(value)
	if err != nil {
		return err
	}
	p.values = p.values[:0]
	for i, c := range p.columns {
		var fits bool
		raw, present := r.fields[c.field]
		switch {
		case i < len(r.own):
			fits = p.addScalar(i, r.own[i])
			if !fits && r.own[i] != "" {
				return fmt.Errorf("cannot write %q in column %s", r.own[i], c.name)
			}
		case c.name == extraColumn:
			fits = len(r.fields) > 0 && p.addScalar(i, string(marshal(r.fields)))
		case present && c.list:
			fits = p.addList(i, raw)
		case present:
			fits = p.addScalar(i, asText(raw))
		}
		if !fits {
			p.values = append(p.values, parquet.NullValue().Level(0, levelNull, i))
		} else if c.field != "" {
			// The fields that are left over go into the extra column, which comes last.
			delete(r.fields, c.field)
		}
	}
	if _, err := p.out.WriteRows([]parquet.Row{p.values}); err != nil || p.buffered < rowGroupBytes {
		return err
	}
	p.buffered = 0
	return p.out.Flush()
}

// addScalar adds a value to the row, or reports that its column cannot hold it exactly.
func (p *parquetWriter[T]) addScalar(index int, text string) bool {
	value, ok := parquetValue(p.columns[index].kind, text)
	if ok {
		p.values = append(p.values, value.Level(0, levelValue, index))
		p.buffered += len(text) + 8
	}
	return ok
}

// addList adds all the elements or none. A lone value is a list of one.
func (p *parquetWriter[T]) addList(index int, raw json.RawMessage) bool {
	var elements []json.RawMessage
	if json.Unmarshal(raw, &elements) != nil {
		elements = []json.RawMessage{raw}
	}
	values := p.values
	if len(elements) == 0 {
		values = append(values, parquet.NullValue().Level(0, levelValue, index))
	}
	for i, element := range elements {
		value, level, ok := parquet.NullValue(), levelNullElement, true
		if string(element) != "null" {
			value, ok = parquetValue(p.columns[index].kind, asText(element))
			level = levelElement
		}
		if !ok {
			return false
		}
		values = append(values, value.Level(min(i, 1), level, index))
	}
	p.values, p.buffered = values, p.buffered+len(raw)+8*len(elements)
	return true
}

func (p *parquetWriter[T]) Close() error { return p.out.Close() }

func parquetValue(k kind, text string) (parquet.Value, bool) {
	switch k {
	case integerKind:
		n, ok := parseInteger(text)
		return parquet.Int64Value(n), ok
	case decimalKind:
		return parquetDecimal(text)
	case booleanKind:
		b, ok := parseBoolean(text)
		return parquet.BooleanValue(b), ok
	case timeKind:
		t, ok := parseTime(text)
		return parquet.Int64Value(t.UnixMicro()), ok
	default:
		return parquet.ByteArrayValue([]byte(text)), true
	}
}

// parquetDecimal is the number times 10^decimalScale, in big-endian two's complement.
func parquetDecimal(text string) (parquet.Value, bool) {
	d, ok := parseDecimal(text)
	if !ok || !d.Shift(decimalScale).IsInteger() {
		return parquet.Value{}, false
	}
	scaled := d.Shift(decimalScale).BigInt()
	if len(new(big.Int).Abs(scaled).String()) > decimalPrecision {
		return parquet.Value{}, false
	}
	if scaled.Sign() < 0 {
		scaled.Add(scaled, new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes))
	}
	return parquet.FixedLenByteArrayValue(scaled.FillBytes(make([]byte, decimalBytes))), true
}
