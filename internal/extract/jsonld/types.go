package jsonld

import "strings"

// subtypes lists the schema.org types that pages commonly use in place of a more
// general one. Each list has a space on both sides of every name.
var subtypes = map[string]string{
	"Product": " ProductGroup ProductModel IndividualProduct SomeProducts ProductCollection Vehicle Car Motorcycle" +
		" DietarySupplement Drug ",
	"Vehicle": " Car Motorcycle BusOrCoach MotorizedBicycle ",
	"Offer":   " AggregateOffer OfferForLease OfferForPurchase ",
	"Article": " NewsArticle BlogPosting LiveBlogPosting TechArticle ScholarlyArticle Report SocialMediaPosting" +
		" DiscussionForumPosting" + newsArticles,
	"NewsArticle":  newsArticles,
	"BlogPosting":  " LiveBlogPosting ",
	"Organization": " Corporation NGO NewsMediaOrganization EducationalOrganization OnlineStore OnlineBusiness LocalBusiness" + businesses,
	"Event": " BusinessEvent ChildrensEvent ComedyEvent DanceEvent EducationEvent ExhibitionEvent Festival FoodEvent" +
		" LiteraryEvent MusicEvent SaleEvent ScreeningEvent SocialEvent SportsEvent TheaterEvent VisualArtsEvent ",
	"WebPage":             " AboutPage CollectionPage ContactPage FAQPage ItemPage ProfilePage QAPage SearchResultsPage ",
	"LocalBusiness":       businesses,
	"Review":              " CriticReview UserReview EmployerReview ",
	"SoftwareApplication": " MobileApplication WebApplication VideoGame ",
	"PriceSpecification":  " UnitPriceSpecification CompoundPriceSpecification ",
}

const (
	newsArticles = " AnalysisNewsArticle BackgroundNewsArticle OpinionNewsArticle ReportageNewsArticle ReviewNewsArticle "
	businesses   = " Store Restaurant FoodEstablishment CafeOrCoffeeShop BarOrPub Bakery Hotel LodgingBusiness AutoDealer" +
		" AutoRepair Dentist MedicalBusiness ProfessionalService RealEstateAgent LegalService ClothingStore GroceryStore "
)

// impliedTypes gives a type to the nodes that leave theirs out, by the property that holds them.
var impliedTypes = map[string]string{"offers": "Offer", "review": "Review", "aggregateRating": "AggregateRating"}

// hasType reports whether a node has the type, or a common subtype of it.
func hasType(node map[string]any, typeName string) bool {
	typeName = localName(typeName)
	for _, name := range typesOf(node) {
		if strings.EqualFold(name, typeName) || strings.Contains(subtypes[typeName], " "+name+" ") {
			return true
		}
	}
	return false
}

func typesOf(node map[string]any) []string {
	declared, ok := node["@type"]
	if !ok {
		declared = node["type"]
	}
	var names []string
	for _, value := range flatten(nil, declared) {
		if name, ok := value.(string); ok {
			names = append(names, localName(name))
		}
	}
	return names
}

// localName strips the vocabulary from "https://schema.org/Product" and "schema:Product".
func localName(name string) string {
	name = strings.TrimRight(strings.TrimSpace(name), "/")
	return name[strings.LastIndexAny(name, "/#:")+1:]
}

// flatten appends the values that a property stands for, without the lists and wrappers around them.
func flatten(out []any, value any) []any {
	switch v := value.(type) {
	case nil:
		return out
	case []any:
		for _, element := range v {
			out = flatten(out, element)
		}
		return out
	case map[string]any:
		for _, wrapper := range [...]string{"@value", "@list", "@set"} {
			if inner, ok := v[wrapper]; ok {
				return flatten(out, inner)
			}
		}
	}
	return append(out, value)
}
