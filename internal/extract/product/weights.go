package product

// All weights of claims are on one scale, on which JSON-LD has 5. A value's support is the
// sum of its strongest claim from each source. After a change, score it with bench/products.

// What the markup declares.
const (
	jsonLDWeight    = 5.0
	microdataWeight = 4.5
	// laterItemPenalty favours the first of several items that describe the product.
	laterItemPenalty = 0.5
	// otherOfferPenalty is for the start of a range and for further offers, of which the page shows the current one.
	otherOfferPenalty = 1.0
	// declaredSKUFactor makes the number that the shop calls its SKU stand among the many numbers of a page.
	declaredSKUFactor = 2.0
	// metaPriceWeight is below JSON-LD's, since a meta tag more often lacks the tax or the sale.
	metaPriceWeight = 3.5
	productIDWeight = 3.5
)

// What a key, an attribute or a label says, by how surely its name means the field.
const (
	// sureWeight is enough alone for any field: "sku", "salePrice", a heading as the name.
	sureWeight = 3.0
	// likelyWeight is enough alone for a price, and not for an SKU: "price".
	likelyWeight = 2.5
	// possibleWeight is enough alone only for a brand or a GTIN: "productId", "brand".
	possibleWeight = 2.0
	// idWeight is enough for an SKU together with the URL: "id".
	idWeight = 1.6
	// faintWeight only backs another claim: a number in the URL, the maker's number.
	faintWeight = 1.5
	// lastResortWeight wins only where nothing else is claimed: a buy button as the sign of stock.
	lastResortWeight = 1.0
)

// A number after a label in the text.
const (
	skuLabelWeight   = 3.6
	vagueLabelWeight = 2.7
	modelLabelWeight = 1.4
	// labelNearnessWeight is added in full for a label right by the title or the buy button.
	labelNearnessWeight = 1.5
	// midSentencePenalty is for a label that does not open its phrase.
	midSentencePenalty = 0.8
	// longLabelPenalty is for a label with an unknown word in it: "Item number Acme: 123".
	longLabelPenalty = 1.2
	// nearLabelWeight is reached by a plain label near the product, and firmLabelWeight by one in the product's own box.
	nearLabelWeight = skuLabelWeight + 0.6
	firmLabelWeight = skuLabelWeight + 0.9
)

// An amount in the text. The best has about 7: first after the title, by the buy button, marked and signed.
const (
	titleNearnessWeight  = 2.5
	buttonNearnessWeight = 1.2
	markedPriceWeight    = 1.3
	signWeight           = 0.7
	currentWeight        = 0.8
	firstAmountWeight    = 1.0
	// repeatWeight is for each further place that shows the amount, up to maxRepeats: buy boxes and sticky bars repeat the price.
	repeatWeight = 0.3
	maxRepeats   = 3
	// secondaryPenalty is for a price that another of the same product takes precedence over.
	secondaryPenalty = 0.6
	hiddenPenalty    = 1.5
	prosePenalty     = 1.5

	// plausiblePrice is reached by an amount that is in the product's part of the page.
	plausiblePrice = 3.5
	// clearPrice is reached by one that is also marked or near the title. It may correct a declared price, given a reason.
	clearPrice = 4.5
	// prominentPrice is reached by one that a shopper would take for the price. It casts doubt on a declared price that is shown nowhere.
	prominentPrice = 5.3
	// tieMargin is the least lead that tells two amounts apart, where neither is plausible.
	tieMargin = 0.3
)

// quorum returns the support that a value of a field needs. Below it, no value is better.
func quorum(field string) float64 {
	switch field {
	case SKU:
		return sureWeight
	case Price:
		return likelyWeight
	case GTIN, Brand:
		return possibleWeight
	}
	return 0
}

// How alike two names are, from 0 to 1.
const (
	sameName    = 0.85
	similarName = 0.6
	relatedName = 0.5
	unlikeName  = 0.35
)

// How near two elements are, from 0 to 1. Nearness falls by half over these many bytes of text:
// between the two, and in the box that holds both. The first counts for more.
const (
	halfDistance  = 400.0
	halfBox       = 3000.0
	distanceShare = 0.6
	// nearby is the nearness of what is in the product's own box.
	nearby = 0.55
	// buttonShare discounts nearness to a buy button, which is a less certain landmark than the title.
	buttonShare = 0.8
	// stockClassNearness is added for an element whose class says that it is about stock.
	stockClassNearness = 0.3
	// doubtedNoticeShare discounts "sold out" beside a working buy button, so that any notice to the contrary wins.
	doubtedNoticeShare = 0.4
)

// The score of a heading as the product's title. An h1 is enough alone; others must resemble the page's name.
const (
	leastTitleScore = 1.2
	h1Score         = 1.8
	h2Score         = 0.3
	minorScore      = 0.1
	nameClassScore  = 0.4
	likenessScore   = 3.0
	hiddenDoubt     = 0.5
	// teaserDoubt is for a heading that links elsewhere, or is one of a list.
	teaserDoubt = 1.5
	logoDoubt   = 2.0
)

// How surely an object in a script is about the page's product, from 0 to 1.
const (
	// namedTrust is for an object with the page's name or number.
	namedTrust = 1.0
	// placedTrust is for one that stands where pages keep their one product.
	placedTrust = 0.9
	// trackingTrust is for a top-level object with keys such as "productPrice".
	trackingTrust = 0.7
	// pageTrust is for what holds for the whole page, as the currency does.
	pageTrust = 0.5
)

// Whether a page that declares no product has one. The signs and their points are listed in evidence.
const (
	// leastEvidence is what a buy button gives alone.
	leastEvidence = 2
	// wellBackedSKU is reached by a number with a label near the product, or with two sources.
	wellBackedSKU = 4.4
	// rivalMargin is the lead that the first amount after the title has over an equal one further down.
	rivalMargin = 1.6
)

// The share of its weight that an attribute has. It rises with nearness, and is full in the product's own box.
const (
	farAttributeShare      = 0.45
	attributeNearnessShare = 0.75
	nearAttributeShare     = 1.05
)

// The fit of a declared item to the page, on top of the likeness of its name.
const (
	// placeFit is for an item whose address is the page's or whose element holds the title, and against one from elsewhere.
	placeFit   = 1.0
	urlSKUFit  = 0.5
	offeredFit = 0.05
	// fitMargin is the lead over the other items that makes one stand out.
	fitMargin = 0.2
)
