package tabletest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/port/table"
)

// Bodies returns JSON objects of every kind that a table must keep.
func Bodies() []string {
	return []string{
		`{}`,
		`{"text":"<a href=\"x\">&amp;</a> \\ \n \u0000 \u003c \u00e9 \ud83d\ude00 é 漢 😀","empty":""}`,
		`{"price":12.50,"zero":0,"low":-0.001,"id":9007199254740993,"wide":12345678901234567890.123456789012345678}`,
		`{"scaled":[1.5e3,1E-7,-2e+30],"beyond":[1e200,1e-200,1234567890123456789012345678901234567890123]}`,
		`{"yes":true,"no":false,"none":null,"list":[],"map":{},"mixed":[1,"a",[null],{"pk":"inner"}]}`,
		`{"unnamed":{"":1,"b":["x","y","z","<"]}}`,
		`{"deep":` + strings.Repeat(`{"a":[`, 20) + `"x","y"` + strings.Repeat("]}", 20) + `}`,
		`{ "spaced" : [ 1 , 2 ] }`,
	}
}

func bodiesKeepTheirValues(s suite) {
	for i, body := range Bodies() {
		it := item("p", fmt.Sprint(i), body)
		it.Stripe, it.Slot, it.Expires = "stripe", "slot", 4102444800
		s.create(it)
		s.holds(it)
	}
	markup := item("p", "markup", `{"a":"<b>&"}`)
	s.create(markup)
	got, err := s.store.Get(s.Context(), table.Frontier, []table.Key{markup.Key})
	s.must(err)
	s.equal(string(markup.Body), string(got[0].Body))
}

func getKeepsOrderRepeatsAndGaps(s suite) {
	var stored, want []table.Item
	for i := range 130 {
		it := item("p", fmt.Sprint(i), fmt.Sprintf(`{"n":%d}`, i))
		stored = append(stored, it)
		want = append(want, it, table.Item{Key: table.Key{PK: "absent", SK: it.SK}}, stored[i/2])
	}
	s.create(stored...)
	s.holds(want...)
	s.holds()
}

func tablesAreSeparate(s suite) {
	for _, name := range table.Names() {
		it := item("p", "s", fmt.Sprintf(`{"in":%q}`, name))
		s.must(s.store.Write(s.Context(), name, []table.Write{{Item: it}})[0])
		got, err := s.store.Get(s.Context(), name, []table.Key{it.Key})
		s.must(err)
		s.equal([]table.Item{it}, got)
	}
}

func rangeHonoursPrefixAfterAndLimit(s suite) {
	// These are in the order of their UTF-8 bytes.
	all := []string{"10", "9", "B", "a", "b#", "b#%", "b#1", "b#é", "b#\uFFFD", "b#😀", "b$", "c"}
	for _, sk := range slices.Backward(all) {
		s.create(item("p", sk, `{}`))
	}
	s.create(item("p2", "b#1", `{}`))
	for _, c := range []struct {
		table.Range
		want []string
	}{
		{table.Range{}, all},
		{table.Range{Limit: 3}, all[:3]},
		{table.Range{Limit: 100}, all},
		{table.Range{After: "a"}, all[4:]},
		{table.Range{Prefix: "b#"}, all[4:10]},
		{table.Range{Prefix: "b#%"}, all[5:6]},
		{table.Range{Prefix: "b#", After: "b#"}, all[5:10]},
		{table.Range{Prefix: "b#", After: "b#0", Limit: 2}, all[6:8]},
		{table.Range{Prefix: "b#", After: "9"}, all[4:10]},
		{table.Range{Prefix: "b#", After: "b$"}, nil},
		{table.Range{Prefix: "z"}, nil},
	} {
		c.PK = "p"
		items, err := s.store.Range(s.Context(), table.Frontier, c.Range)
		s.must(err)
		var got []string
		for _, it := range items {
			got = append(got, it.SK)
		}
		if !slices.Equal(got, c.want) {
			s.Errorf("%+v gave %q, want %q", c.Range, got, c.want)
		}
	}
}

func keysMayHoldAnyCharacter(s suite) {
	// These are in the order of their UTF-8 bytes.
	all := []string{"a", "a\x00", "a\x00b", "a\x01", "a\x01\x01", "a\x02", "a ", `a"`, "a'", `a\`, "a{b}", "a\uD7FF", "a\uD7FFb", "a\uE000"}
	var items []table.Item
	for _, sk := range all {
		items = append(items, item("p\x00", sk, `{}`))
	}
	s.create(items...)
	s.create(item("p", "\x00a", `{}`))
	s.holds(items...)
	for prefix, want := range map[string][]table.Item{"a": items, "a\x00": items[1:3], "a\x01": items[3:5], "a\uD7FF": items[11:13]} {
		got, err := s.store.Range(s.Context(), table.Frontier, table.Range{PK: "p\x00", Prefix: prefix})
		s.must(err)
		s.equal(want, got)
	}
}

func readsContinuePastAThousandItems(s suite) {
	var items []table.Item
	for i := range 1010 {
		items = append(items, item("p", fmt.Sprintf("%04d", i), `{}`))
	}
	s.create(items...)
	for limit, want := range map[int][]table.Item{0: items, 1005: items[:1005]} {
		got, err := s.store.Range(s.Context(), table.Frontier, table.Range{PK: "p", Limit: limit})
		s.must(err)
		s.equal(keysOf(want), keysOf(got))
	}
	got, _ := s.scan("p")
	s.equal(keysOf(items), keysOf(got))
}

func readsContinuePastOneMegabyte(s suite) {
	var items []table.Item
	for i := range 12 {
		items = append(items, item("p", fmt.Sprintf("%02d", i), padded(300<<10)))
	}
	s.create(items...)
	s.holds(items...)
	for limit, want := range map[int][]table.Item{0: items, 9: items[:9]} {
		got, err := s.store.Range(s.Context(), table.Frontier, table.Range{PK: "p", Limit: limit})
		s.must(err)
		s.equal(want, got)
	}
	got, pages := s.scan("p")
	s.equal(items, got)
	if pages < 2 {
		s.Error("3.6 MB came in one page of a scan")
	}
}

func scanYieldsEachItemUnderThePrefixOnce(s suite) {
	var items []table.Item
	for _, pk := range []string{"sho", "shoes#", "shoes#a", "shoes#😀", "shoes2#a"} {
		for _, sk := range []string{"1", "2"} {
			items = append(items, item(pk, sk, padded(200<<10)))
		}
	}
	s.create(items...)
	for prefix, want := range map[string][]table.Item{"": items, "shoes#": items[2:8], "sho_s": nil} {
		got, _ := s.scan(prefix)
		s.equal(want, got)
	}
}

// scan reads to the end, and sorts what it found.
func (s suite) scan(prefix string) (all []table.Item, pages int) {
	for after := (table.Key{}); pages == 0 || after != (table.Key{}); pages++ {
		items, next, err := s.store.Scan(s.Context(), table.Frontier, prefix, after)
		s.must(err)
		all, after = append(all, items...), next
	}
	slices.SortFunc(all, func(a, b table.Item) int { return cmp.Or(cmp.Compare(a.PK, b.PK), cmp.Compare(a.SK, b.SK)) })
	return all, pages
}

// The stores that run this suite do not lag, so it need not wait for the index.
func dueFollowsWrites(s suite) {
	lane := func(sk, stripe, slot string) table.Item {
		it := item("p", sk, `{}`)
		it.Stripe, it.Slot = stripe, slot
		return table.Seal(it)
	}
	due := func(upTo string, limit int, want ...table.Item) {
		s.Helper()
		var entries []table.Entry
		for _, it := range want {
			entries = append(entries, table.Entry{Key: it.Key, Slot: it.Slot})
		}
		got, err := s.store.Due(s.Context(), "one", upTo, limit)
		s.must(err)
		s.equal(entries, got)
	}
	a, b, c := lane("a", "one", "3"), lane("b", "one", "1"), lane("c", "one", "2")
	s.create(a, b, c, lane("d", "two", "1"), lane("e", "", ""))
	due("9", 0, b, c, a)
	due("2", 0, b, c)
	due("9", 1, b)
	due("0", 0)

	moved := lane("a", "one", "0")
	s.must(s.write(table.Write{Item: moved, If: a.Token}))
	due("9", 0, moved, b, c)
	s.must(s.write(table.Write{Item: lane("b", "", ""), If: b.Token}))
	s.must(s.write(table.Write{Item: table.Item{Key: c.Key}, Delete: true, If: c.Token}))
	due("9", 0, moved)
}
