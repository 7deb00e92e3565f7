package cookies

import (
	"fmt"
	"strings"
	"testing"
)

func TestACookieForEachPageNeverOverfillsTheHeader(t *testing.T) {
	value := strings.Repeat("v", 100)
	for _, c := range []struct {
		flood string
		most  int
		stay  []string
	}{
		{"seen_%d=%s", 4000, []string{"shop_currency=EUR", "visitor=1", "login=1"}},
		{"shop_%d=%s; HttpOnly", 4000, []string{"shop_currency=EUR", "visitor=1", "login=1"}},
		{"%dx=%s", 8000, []string{"visitor=1", "login=1"}},
		{"%dx=%s; HttpOnly", 8000, []string{"login=1"}},
	} {
		j := New([]Cookie{Fixed(Site(at(shop).Hostname()), "own", "1")}, "login")
		j.Receive(at(shop), set("login=1", "visitor=1; HttpOnly", "shop_currency=EUR", "shop_cart=1", "shop_lang=de", "shop_tax=1"), now)
		for i := range 400 {
			line := fmt.Sprintf(c.flood, i, value)
			j.Receive(at(shop), set(line), now)
			header := j.Header(at(shop), now)
			newest, _, _ := strings.Cut(line, ";")
			for _, pair := range append(c.stay, "own=1", newest) {
				if len(header) > c.most || !strings.Contains(header, pair) {
					t.Fatalf("%q, page %d: the header has %d bytes, and should have %.20s", c.flood, i, len(header), pair)
				}
			}
		}
	}
}

func TestCookiesOfOtherPathsTakeNoRoomInTheHeader(t *testing.T) {
	j, value := New(nil), strings.Repeat("v", 1000)
	for i := range 20 {
		j.Receive(at(shop), set(fmt.Sprintf("c%d=%s; Path=/%[1]d", i, value)), now)
	}
	if got := j.Header(at(at(shop).Origin()+"/0"), now); got != "c0="+value {
		t.Errorf("the header is %.20q", got)
	}
}
