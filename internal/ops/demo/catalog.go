package demo

import "fmt"

// The geos that the shop tells apart, by Accept-Language.
const (
	US = "us"
	DE = "de"
)

// Product is one article as the shop sells it today.
type Product struct {
	SKU, Name string
	// Path is its page, such as "/p/7".
	Path string
	// Prices maps a geo to the exact price, with a point and two decimals: "1249.50".
	Prices map[string]string
}

// Currency returns the currency of a geo's prices.
func Currency(geo string) string {
	if geo == DE {
		return "EUR"
	}
	return "USD"
}

var (
	finishes = [...]string{"Alpine", "Harbour", "Meadow", "Café", "Salt & Stone", "Nordic"}
	goods    = [...]struct {
		name  string
		cents int
	}{
		{"Mug", 1250}, {"Kettle", 4490}, {"Lamp", 7900}, {"Blanket", 5995}, {"Stool", 8900},
		{"Notebook", 695}, {"Backpack", 11900}, {"Teapot", 3450}, {"Armchair", 64900}, {"Sofa", 149900},
	}
)

const productCount = len(finishes) * len(goods)

// item is a product's number, from 1. Everything about it follows from that and the day.
type item int

func (i item) sku() string  { return fmt.Sprintf("SKU-%03d", int(i)) }
func (i item) path() string { return fmt.Sprintf("/p/%d", int(i)) }

func (i item) name() string {
	return finishes[int(i-1)/len(goods)] + " " + goods[int(i-1)%len(goods)].name
}

// cents is the price on a day, counted from 0. Day 1 changes items 1, 11, 21 and so on, and day 2 the next tenth.
func (i item) cents(geo string, day int) int {
	cents := goods[int(i-1)%len(goods)].cents + 150*(int(i-1)/len(goods))
	if geo == DE {
		cents = cents * 92 / 100
	}
	moves := (day + 9 - int(i-1)%10) / 10
	return cents + 50*moves
}

func plainPrice(cents int) string {
	return fmt.Sprintf("%d.%02d", cents/100, cents%100)
}

// localPrice writes "$1,499.00" or "1.379,08 €".
func localPrice(cents int, geo string) string {
	group, format := ",", "$%s.%02d"
	if geo == DE {
		group, format = ".", "%s,%02d\u00a0€"
	}
	whole := fmt.Sprint(cents / 100)
	if len(whole) > 3 {
		whole = whole[:len(whole)-3] + group + whole[len(whole)-3:]
	}
	return fmt.Sprintf(format, whole, cents%100)
}
