package export

import (
	"bytes"
	"fmt"
	"math/big"
	"strings"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/shopspring/decimal"

	"trawl/internal/crawl"
)

// These tests read with Apache Arrow's Parquet reader, which shares no code with the writer.
func openParquet(t *testing.T, data *bytes.Buffer) *file.Reader {
	t.Helper()
	reader, err := file.NewParquetReader(bytes.NewReader(data.Bytes()))
	must(t, err)
	return reader
}

// readColumns spells each column of the first row group: rows apart by "|", a list's elements by ",".
func readColumns(t *testing.T, reader *file.Reader) map[string]string {
	columns := map[string]string{}
	for i := range reader.MetaData().Schema.NumColumns() {
		chunk, err := reader.RowGroup(0).Column(i)
		must(t, err)
		name := chunk.Descriptor().ColumnPath()[0]
		switch c := chunk.(type) {
		case *file.Int64ColumnChunkReader:
			columns[name] = readColumn(t, c, func(v int64) any { return v })
		case *file.BooleanColumnChunkReader:
			columns[name] = readColumn(t, c, func(v bool) any { return v })
		case *file.ByteArrayColumnChunkReader:
			columns[name] = readColumn(t, c, func(v arrow.ByteArray) any { return string(v) })
		case *file.FixedLenByteArrayColumnChunkReader:
			columns[name] = readColumn(t, c, func(v arrow.FixedLenByteArray) any {
				n := new(big.Int).Lsh(big.NewInt(int64(int8(v[0]))), 120)
				return decimal.NewFromBigInt(n.Add(n, new(big.Int).SetBytes(v[1:])), -18)
			})
		}
	}
	return columns
}

func readColumn[V any](t *testing.T, c interface {
	file.ColumnChunkReader
	ReadBatch(int64, []V, []int16, []int16) (int64, int, error)
}, spell func(V) any) string {
	values, defined, repeated := make([]V, 100), make([]int16, 100), make([]int16, 100)
	total, _, err := c.ReadBatch(100, values, defined, repeated)
	must(t, err)
	var out strings.Builder
	for i := range total {
		out.WriteByte("|,"[repeated[i]])
		switch defined[i] {
		case c.Descriptor().MaxDefinitionLevel():
			fmt.Fprint(&out, spell(values[0]))
			values = values[1:]
		case 1:
			out.WriteString("[]")
		default:
			out.WriteString("null")
		}
	}
	return out.String()[1:]
}

func TestParquetIsTypedAndLosesNothing(t *testing.T) {
	const misfits = `{"listed":"soon","price":0.1234567890123456789,"retired":"<x>","sizes":[1,"XL"],"sold":"maybe","stock":1.5}`
	const huge = `{"price":100000000000000000000,"stock":1e999999999}`
	var out bytes.Buffer
	must(t, writeAll(Parquet(&out, typedFields()), record("A1", typedValues), record("A2", misfits), record("A3", huge),
		record("A4", `{"name":{"a":1},"price":99999999999999999999.999999999999999999,"stock":2.0,"sizes":[]}`)))
	reader := openParquet(t, &out)
	got := readColumns(t, reader)
	for name, want := range map[string]string{
		"id":        "A1|A2|A3|A4",
		"version":   "1|1|1|1",
		"last_seen": "1798200000123000" + strings.Repeat("|1798200000123000", 3),
		"name":      `<Mug>|null|null|{"a":1}`,
		"price":     "-12.5|null|null|99999999999999999999.999999999999999999",
		"stock":     "9007199254740993|null|null|2",
		"sold":      "true|null|null|null",
		"listed":    "1796083200000000|null|null|null",
		"sizes":     "1,null,3|null|null|[]",
		"field_url": "u|null|null|null",
		"_extra":    "null|" + misfits + "|" + huge + "|null",
	} {
		equal(t, want, got[name])
	}
	for index, want := range map[int]string{
		0: "type String", 5: "version Int(bitWidth=64", 9: "last_seen Timestamp(isAdjustedToUTC=true, timeUnit=microseconds",
		12: "price Decimal(precision=38, scale=18)", 16: "sizes List",
	} {
		node := reader.MetaData().Schema.Root().Field(index)
		if got := node.Name() + " " + node.LogicalType().String(); !strings.HasPrefix(got, want) {
			t.Errorf("column %d is %s, want %s", index, got, want)
		}
	}
}

func TestParquetOfNoRecordsStillHasItsColumns(t *testing.T) {
	var out bytes.Buffer
	must(t, Parquet(&out, typedFields()).Close())
	equal(t, 19, openParquet(t, &out).MetaData().Schema.NumColumns())
}

func TestParquetIsWrittenInRowGroups(t *testing.T) {
	var out bytes.Buffer
	sink := Parquet(&out, []crawl.Field{{Name: "text"}})
	large := record("A1", `{"text":"`+strings.Repeat("x", 1<<18)+`"}`)
	for range 130 {
		must(t, sink.Write(large))
	}
	must(t, sink.Close())
	reader := openParquet(t, &out)
	equal(t, []int{130, 2}, []int{int(reader.NumRows()), reader.NumRowGroups()})
}

func TestParquetPagesHaveNullForWhatHasNotHappened(t *testing.T) {
	var out bytes.Buffer
	must(t, writeAll(PagesParquet(&out), Page{URL: "a", Status: 200, FetchedAt: noon}, Page{URL: "b"}))
	got := readColumns(t, openParquet(t, &out))
	equal(t, []string{"a|b", "200|null", "1798200000123000|null"}, []string{got["url"], got["status"], got["fetched_at"]})
}
