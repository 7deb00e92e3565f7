package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

// DefaultHome is the home region that a new cdk.json names.
const DefaultHome = "us-east-1"

// MovesAbroad warns of each shard whose standby would fetch from another country, where
// a site may show other prices under the same geo. home is empty if it is not known.
func MovesAbroad(c *crawl.Crawl, home string) (warnings []string) {
	for _, s := range c.Shards {
		if c.Pools[s.Pool].Proxy != (crawl.Value{}) {
			continue
		}
		primary := cmp.Or(s.Region, home, DefaultHome)
		abroad := slices.DeleteFunc(slices.Clone(s.Failover), func(standby string) bool {
			return country(standby) == country(primary) || country(standby) == s.Geo
		})
		if len(abroad) > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"%s: after a failover from %s to %s, geo %s is fetched from another country, where the site may show other prices; "+
					"give pool %s a proxy, or choose a standby in the same country",
				c.Path, primary, strings.Join(abroad, " or "), s.Geo, s.Pool))
		}
	}
	return warnings
}

// country tells regions apart by country. A region that is not known to share its
// country with another stands for itself.
func country(region string) string {
	switch area, _, _ := strings.Cut(region, "-"); area {
	case "us", "ca", "cn", "il", "mx":
		return area
	}
	switch region {
	case "ap-northeast-1", "ap-northeast-3":
		return "jp"
	case "ap-south-1", "ap-south-2":
		return "in"
	case "ap-southeast-2", "ap-southeast-4":
		return "au"
	}
	return region
}
