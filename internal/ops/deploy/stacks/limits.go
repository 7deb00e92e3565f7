package stacks

import (
	"fmt"
	"maps"
	"slices"

	"trawl/internal/ops/deploy"
)

// What a new account may have until AWS raises its quotas.
const (
	newAccountMemoryMB   = 3008
	newAccountWriteUnits = 40_000
)

// maxMemoryMB is the most that Lambda gives any function.
const maxMemoryMB = 10_240

// largestMemory is the MB of the largest function.
func (p plan) largestMemory() (mb int) {
	for _, f := range p.functions(p.crawls) {
		mb = max(mb, f.memoryMB)
	}
	return mb
}

const shortenSeeds = "send the longest seed list with `trawl add --aws` instead"

func (p plan) checkMemory() error {
	if mb := p.largestMemory(); mb > maxMemoryMB {
		return fmt.Errorf("with the seed lists a function needs %d MB, and Lambda gives at most %d; %s", mb, maxMemoryMB, shortenSeeds)
	}
	return nil
}

// warnings lists what may fail in a new account, or work otherwise than the user expects.
func (p plan) warnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if mb := p.largestMemory(); mb > newAccountMemoryMB {
		warn("with the seed lists a function needs %d MB, and a new account allows %d, so the deploy may fail; ask AWS for more, or %s",
			mb, newAccountMemoryMB, shortenSeeds)
	}
	if units := p.writeCeiling(); units > newAccountWriteUnits {
		warn("each table may take %d write units a second, and DynamoDB's default quota is %d, so the deploy may fail; "+
			"raise that quota in each region, or set maxWriteUnits", units, newAccountWriteUnits)
	}
	for _, region := range p.regions() {
		c := p.concurrency(region)
		if c.Total() > deploy.NewAccountConcurrency {
			warn("%s runs up to %d invocations at once, and a new account allows %d; `trawl doctor` checks the quota",
				region, c.Total(), deploy.NewAccountConcurrency)
		}
		if c.Fetch > c.Store*deploy.MostFetchesPerStore {
			warn("in %s, %d stores cannot keep up with %d busy fetches, so claim would hold fetch back; leave storeConcurrency out, and it is sized to fit",
				region, c.Store, c.Fetch)
		}
		if _, listed := p.vpc[region]; len(p.vpc) > 0 && !listed {
			warn("vpc does not list %s, so requests from there come from Lambda's shared addresses, and reach nothing private", region)
		}
	}
	for _, region := range without(slices.Sorted(maps.Keys(p.vpc)), p.regions()...) {
		warn("vpc lists %s, where no shard runs", region)
	}
	for _, c := range p.crawls {
		warnings = append(warnings, deploy.MovesAbroad(c, p.home)...)
	}
	return warnings
}
