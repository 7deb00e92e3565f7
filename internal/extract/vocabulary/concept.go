// Package vocabulary knows what the words of shops mean, in many languages.
//
// The words are in languages/, one file for each language, with lines of the form
// "concept: phrase, phrase". All languages apply to every page, since pages mix
// languages and often name the wrong one. docs/products.md says how to add one.
package vocabulary

// Concept is a set of things that a phrase can mean.
type Concept uint64

// The concepts. conceptsByName gives the name of each in the language files.
const (
	// SKULabel names the number by which a shop knows a product: "item no".
	SKULabel Concept = 1 << iota
	// VagueLabel may name that number, but has other meanings too: "code".
	VagueLabel
	// PartLabel names the number by which shops for spare parts sell.
	PartLabel
	// ModelLabel names the maker's number, which some shops use as their own.
	ModelLabel
	GTINLabel
	BrandLabel
	// Product, Number and Of make up further labels, in either order: "code du produit".
	Product
	Number
	Of
	// Maker turns a label into that of the maker's number: "manufacturer SKU".
	Maker

	// Price says that an amount is a price: "price", "only".
	Price
	// SalePrice names the price to pay where another stands before it: "now".
	SalePrice
	// OldPrice names a price that is no longer asked: "was", "RRP".
	OldPrice
	// OldPriceAlone does so only when it is the whole label: "De: R$ 20 Por: R$ 15".
	OldPriceAlone
	// RegularPrice names a price that a sale may undercut.
	RegularPrice
	// Total names the price of something other than one new item: "total", "used".
	Total
	// Extra comes before an amount that is no price of the product: "shipping", "save".
	Extra
	// ExtraAfter follows such an amount: "off".
	ExtraAfter
	// Condition marks a price that not everyone pays: "members", "with code".
	Condition
	// Preposition may lead up to a Condition: "for", "with".
	Preposition
	// Instalment comes before a part payment, and Period after one: "financing", "a month".
	Instalment
	Period
	// Lowest and ThirtyDays mark the lowest recent price, which shops in the EU must state.
	Lowest
	ThirtyDays
	// Tax with Without or With on either side says what Net and Gross say in one word.
	Tax
	Without
	With
	Net
	Gross
	// Per and Unit follow a unit price, and UnitPrice comes before one.
	Per
	Unit
	UnitPrice
	// Piece is the unit of what is counted. A price per piece is the price, unless a pack has one too.
	Piece
	// Range stands between the ends of a range of prices.
	Range

	InStock
	// Available means InStock in a notice about stock, and little elsewhere: "available in red".
	Available
	OutOfStock
	Discontinued
	PreOrder
	BackOrder
	// Not negates the phrase after it.
	Not
	// Later puts a phrase in the future: "soon", "when". Again and From do so with a date.
	Later
	Again
	From
	// Weeks does so with a number: "in 3 weeks", "from week 23". Days are more often the time to deliver.
	Weeks
	// ThisProduct makes a long sentence a notice about the product's stock: "this item is".
	ThisProduct
	// Almost keeps "almost sold out" in stock.
	Almost

	// Buy is what a buy button says.
	Buy
	// Cart makes a buy button of one that stands by the price, whatever its verb.
	Cart
	// CartTitle is the whole heading of a page that shows prices and sells no one product.
	CartTitle
	// Related is in a heading over other products.
	Related
	// Successor introduces the product that replaces this one.
	Successor
	// NotFound is in the heading of an error page.
	NotFound

	// Yes and No are whole answers.
	Yes
	No
	// Placeholder is what shops write where they have no value: "n/a".
	Placeholder
)

func conceptsByName() map[string]Concept {
	return map[string]Concept{
		"sku label": SKULabel, "vague label": VagueLabel, "part label": PartLabel, "model label": ModelLabel, "gtin label": GTINLabel,
		"brand label": BrandLabel, "product": Product, "number": Number, "of": Of, "maker": Maker,

		"price": Price, "sale price": SalePrice, "old price": OldPrice, "old price alone": OldPriceAlone, "regular price": RegularPrice,
		"total": Total, "extra": Extra, "extra after": ExtraAfter, "condition": Condition, "preposition": Preposition,
		"instalment": Instalment, "period": Period, "lowest": Lowest, "thirty days": ThirtyDays, "tax": Tax, "without": Without, "with": With,
		"net": Net, "gross": Gross, "per": Per, "unit": Unit, "unit price": UnitPrice, "piece": Piece, "range": Range,

		"in stock": InStock, "available": Available, "out of stock": OutOfStock, "discontinued": Discontinued, "pre-order": PreOrder,
		"back order": BackOrder, "not": Not, "later": Later, "again": Again, "from": From, "weeks": Weeks,
		"this product": ThisProduct, "almost": Almost,

		"buy": Buy, "cart": Cart, "cart title": CartTitle, "related": Related, "successor": Successor, "not found": NotFound,
		"yes": Yes, "no": No, "placeholder": Placeholder,
	}
}
