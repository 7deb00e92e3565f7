package stacks

import (
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"trawl/internal/state/bill"
)

// printCosts says what each crawl's budget costs and buys, before anything is deployed.
func printCosts(w io.Writer, p plan) {
	grouped := message.NewPrinter(language.English)
	replicas := float64(len(p.replicas()))
	for _, c := range p.crawls {
		budget, regions := budgetOf(c), p.regionsOf(c)
		fmt.Fprint(w, grouped.Sprintf("%s: at most %d write units a day, which cost %s\n",
			c.Name, budget, dollars(float64(budget)*bill.WriteUnitPrice)))
		if c.DollarsPerDay > 0 {
			fmt.Fprintf(w, "  and at most %s a day in all, by the model, of which %s is fixed\n", bill.Dollars(c.DollarsPerDay), bill.Dollars(p.tariff(c).FixedPerDay()))
		}
		share := float64(budget) / float64(len(regions)) / replicas
		for _, region := range regions {
			fmt.Fprint(w, grouped.Sprintf("  %s: about %d new pages or %d unchanged revisits a day\n",
				region, roughly(share/bill.NewPageUnits), roughly(share/bill.RevisitUnits(c, c.ShortestRevisit()))))
		}
	}
	fmt.Fprintf(w, "Each write is billed in every replica: %s. Prices are those of %s in %s.\n",
		list(p.replicas()), bill.PricesRegion, bill.PricesAsOf)
	if !slices.Contains(p.regions(), p.home) {
		fmt.Fprintf(w, "warning: no shard runs in %s, the home region, yet it holds a replica; "+
			"before the first deploy, set home in cdk.json to a region that crawls\n", p.home)
	}
}

func dollars(amount float64) string {
	if amount < 0.01 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", amount)
}

// roughly rounds down to two significant digits, because the units that a page costs are an estimate.
func roughly(pages float64) int64 {
	n, scale := int64(pages), int64(1)
	for n >= 100 {
		n, scale = n/10, scale*10
	}
	return n * scale
}
