package product

import "strings"

// meaning says which field some names stand for, and how surely.
type meaning struct {
	field  string
	weight float64
	names  string
}

// metaKeys are the names of meta tags, the best first.
var metaKeys = []meaning{
	{Price, metaPriceWeight, "product:sale_price:amount product:price:amount og:price:amount og:product:price:amount product:price og:price price"},
	{ListPrice, sureWeight, "product:original_price:amount og:price:standard_amount product:price:amount"},
	{Currency, sureWeight, "product:price:currency product:sale_price:currency og:price:currency og:product:price:currency currency"},
	{SKU, sureWeight, "product:sku og:sku sku product:retailer_item_id product:retailer_part_no"},
	{SKU, possibleWeight, "productid product_id product-id product:id og:product_id"},
	{GTIN, sureWeight, "product:gtin product:ean product:upc product:isbn og:upc og:ean og:isbn book:isbn"},
	{Brand, sureWeight, "product:brand og:brand"},
	{Availability, sureWeight, "product:availability og:availability"},
	{Name, lastResortWeight, "og:title"},
	{Image, sureWeight, "og:image og:image:secure_url twitter:image image_src"},
}

// attributeKeys says what data attributes and hidden inputs mean, by their bare names.
var attributeKeys = byName([]meaning{
	{SKU, sureWeight, "sku productsku itemsku articlenumber itemnumber productcode productnumber itemcode artnr asin"},
	{SKU, idWeight, "productid prodid pid itemid skuid articleid goodsid goodsno product productsid idproduct listingid adid masterid"},
	{Price, possibleWeight, "price productprice priceamount saleprice finalprice baseproductprice"},
	{Brand, possibleWeight, "brand productbrand"},
	{GTIN, possibleWeight, "ean gtin upc barcode"},
})

// memberKeys says what the members of objects in scripts mean, by their bare keys.
var memberKeys = byName([]meaning{
	{Price, sureWeight, "saleprice salesprice finalprice currentprice specialprice sellingprice sellprice offerprice discountedprice " +
		"pricenow nowprice unitsaleprice productsaleprice actualprice bestprice " +
		"gross grossprice pricegross priceinclvat priceincvat priceincltax pricewithvat pricewithtax"},
	{Price, likelyWeight, "price productprice unitprice itemprice pricevalue priceamount displayprice formattedprice productunitprice " +
		"ecommtotalvalue ecommpvalue amount value centamount pricecents priceincents amountcents amountincents"},
	{ListPrice, possibleWeight, "listprice compareatprice originalprice oldprice wasprice regularprice displayregularprice strikethroughprice rrp msrp"},
	{Currency, possibleWeight, "currency currencycode pricecurrency currencyiso productcurrency"},
	{SKU, sureWeight, "sku productsku itemsku skucode articlenumber articleno itemnumber itemno productcode productnumber itemcode " +
		"productreference stylenumber stylecode"},
	{SKU, possibleWeight, "productid prodid itemid skuid articleid goodsid goodsno productno ecommprodid contentids pid listingid adid partnumber reference"},
	{SKU, idWeight, "id code"},
	{GTIN, possibleWeight, "gtin gtin13 ean ean13 eancode upc barcode isbn"},
	{Brand, possibleWeight, "brand brandname productbrand itembrand manufacturer manufacturername vendor"},
	{Name, possibleWeight, "name productname itemname title producttitle displayname contentname"},
	{Availability, possibleWeight, "availability stockstatus instock isinstock available isavailable"},
	// These are no value, but tell the shape of an object.
	{"", 0, "handle publictitle option1 variationid fractiondigits currencyminorunit precision divisor type pricetype"},
})

// The keys under which objects stand.
var (
	// ownKeys are where pages keep their one product.
	ownKeys = strings.Fields("product currentproduct productdata productdetail productdetails productinfo pdp pdpdata mainproduct detail selectedproduct")
	// partKeys hold a part of the product around them.
	partKeys = strings.Fields("price prices pricing priceinfo pricedata pricedetails offer offers current currentprice final finalprice sale sales " +
		"saleprice sellingprice withtax gross pricerange minimumprice minvariantprice value stock inventory selectedvariant")
	// foreignKeys are parts of the keys that hold other products.
	foreignKeys = strings.Fields("related recommend upsell crosssell similar impression breadcrumb categor recently cartitems review successor")
)

func byName(meanings []meaning) map[string]meaning {
	table := map[string]meaning{}
	for _, m := range meanings {
		for name := range strings.FieldsSeq(m.names) {
			table[name] = m
		}
	}
	return table
}
