package ui

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func priced(shard, day int, price, currency string) sighting {
	return sighting{shard, day, "A1", "https://shop.example/p/1", fmt.Sprintf(`{"price":%s,"currency":%q,"stock":%d}`, price, currency, day)}
}

func TestGeosShareAChartOnlyInOneCurrency(t *testing.T) {
	for name, test := range map[string]struct {
		currencies [3]string
		want       []string
	}{
		"codes":   {[3]string{"USD", "EUR", "EUR"}, []string{"price in EUR", "price in USD"}},
		"symbols": {[3]string{"$", "$", "€"}, []string{"price in $, de", "price in €, fr", "price in $, us"}},
		"none":    {[3]string{}, []string{"price, de", "price, fr", "price, us"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			for shard, currency := range test.currencies {
				f.merge(priced(shard, 1, "10.50", currency))
			}
			page := f.page("/record?id=A1")
			if got := page.texts("figcaption b"); !slices.Equal(got, test.want) {
				t.Errorf("charts %q, want %q", got, test.want)
			}
			page.wantCount(".series", 3)
		})
	}
}

func TestHistoryListsChangesAndLeavesAGapWhileGone(t *testing.T) {
	f := newFixture(t)
	gone := priced(de, 3, "0", "")
	gone.fields = ""
	f.merge(priced(de, 1, "10.50", "EUR"), priced(de, 2, "9.00", "EUR"), gone, priced(de, 5, "11.00", "EUR"))
	page := f.page("/?id=+A1+")
	page.wantText(".versions tr", "2020-01-05 00:00 de 4 live 11.00 EUR back")
	page.wantText(".versions tr", "2020-01-03 00:00 de 3 (none) gone | 2020-01-02 00:00 de 2 9.00 EUR stock 1 → 2 +100.0% price 10.50 → 9.00 EUR −14.3%")
	page.wantCount(".series circle", 3)
	page.wantCount(`.series line[x1="25.00%"][x2="50.00%"]`, 1)
	page.wantCount(`.series line[x1="50.00%"]`, 0)
}

func TestAnotherFieldCanBeChartedAndHasNoCurrency(t *testing.T) {
	f := newFixture(t)
	f.merge(priced(us, 7, "10.50", "USD"))
	f.page("/record?id=A1&field=stock").wantText("figcaption", "stock, us us 7")
	f.page("/record?id=A1&field=nonsense").wantText("figcaption", "price in USD")
}

func TestRecordWithNoNumberChartsItsVersions(t *testing.T) {
	f := newFixture(t)
	f.merge(sighting{fr, 1, "A1", "", `{"name":"Mug"}`}, sighting{fr, 2, "A1", "", `{"name":"Cup"}`})
	page := f.page("/record?id=A1")
	page.wantText("figcaption", "version fr version 2")
	page.wantText(".versions", "name Mug → Cup")
}

func TestUnknownIDIsSaidToBeUnknown(t *testing.T) {
	f := newFixture(t)
	f.merge(priced(us, 1, "1.00", "USD"))
	f.page("/record?id=Z9").wantText("#view", "No record has the ID “ Z9 ”")
}

func TestLongHistoryIsCutAndSaysSo(t *testing.T) {
	f := newFixture(t)
	for day := range maxPoints + 5 {
		f.merge(priced(us, day+1, "1.00", "USD"))
	}
	page := f.page("/record?id=A1")
	page.wantCount(".series circle", maxPoints)
	page.wantText("#history", "200 of 405 versions")
}

func TestOddNumbersStayOnTheChart(t *testing.T) {
	for _, prices := range [][]string{{"0"}, {"0", "0.0001"}, {"-5", "5"}, {"-3"}, {"99999999999999999999", "1"}, {"1e99", "1e999", "-1e308"}} {
		f := newFixture(t)
		for day, price := range prices {
			f.merge(priced(us, day+1, price, "USD"))
		}
		body := f.request(http.MethodGet, "localhost", "/record?id=A1").Body.String()
		if !strings.Contains(body, "<circle") || strings.Contains(body, "NaN") || strings.Contains(body, "Inf") || strings.Contains(body, `cy="-`) {
			t.Errorf("prices %v are drawn as %s", prices, body[max(0, strings.Index(body, "<figure")):])
		}
	}
}

func TestRecordDownloadsWithEveryVersion(t *testing.T) {
	f := newFixture(t)
	f.merge(priced(de, 1, "10.50", "EUR"), priced(de, 2, "9.00", "EUR"), priced(us, 1, "12.00", "USD"))
	rows := f.csv(f.page("/record?id=A1").link(".csv"))
	if len(rows) != 4 || !strings.HasPrefix(rows[1], "product,A1,de,default,live,1,") || !strings.HasSuffix(rows[1], ",1,10.50,EUR,") {
		t.Errorf("rows %q", rows)
	}
}
