package stacks

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

// existing is what the account holds now. The zero value is nothing.
type existing struct {
	home     string
	replicas []string
	// running lists the regions whose own stack exists.
	running []string
	// settings names those that the last deploy was given.
	settings []string
}

// guard refuses a change of regions that would lose data, or that CloudFormation
// would refuse only after it had begun.
func guard(ctx context.Context, p plan, notes io.Writer) error {
	if p.deployed != nil {
		return checkChange(*p.deployed, p)
	}
	now, err := lookUp(ctx, p)
	if err != nil {
		fmt.Fprintf(notes, "warning: could not check the regions against what is deployed: %v. "+
			"To check without AWS, pass -c deployed=HOME,OTHER,...\n", err)
		return nil
	}
	if err := checkChange(now, p); err != nil {
		return err
	}
	warnOfLeftovers(now, p, notes)
	return nil
}

// warnOfLeftovers points out what the last deploy had, and this one no longer names.
func warnOfLeftovers(now existing, p plan, notes io.Writer) {
	for _, key := range without(now.settings, p.given...) {
		fmt.Fprintf(notes, "warning: the last deploy had the setting %s, and this one takes it away; "+
			"-c holds for one command only, so put it under context in cdk.json to keep it\n", key)
	}
	for _, region := range without(now.running, p.regions()...) {
		fmt.Fprintf(notes, "warning: no shard names %s any more, but its functions still run the old crawl files; run `%s`\n",
			region, p.deleteStack(region))
	}
}

func checkChange(now existing, p plan) error {
	if now.home == "" {
		return nil
	}
	if now.home != p.home {
		return fmt.Errorf("context home is %s, but the tables belong to the stack in %s, and a home cannot move; "+
			"set home to %[2]s in cdk.json (or, for a separate deployment, give it a name of its own with the setting deployment)",
			p.home, now.home)
	}
	added, dropped := without(p.replicas(), now.replicas...), without(now.replicas, p.replicas()...)
	switch {
	case len(dropped) > 1:
		return fmt.Errorf("no shard names %s any more, so this deploy would delete the tables there; "+
			"name them again, or remove one region a deploy with -c dropRegion=REGION", list(dropped))
	case len(dropped) == 1 && dropped[0] != p.dropRegion:
		return fmt.Errorf("no shard names %s any more, so this deploy would delete the tables there; "+
			"name it again, or see \"Removing a region\" in docs/deploy.md and pass -c dropRegion=%[1]s", dropped[0])
	case len(added)+len(dropped) > 1:
		return fmt.Errorf("this deploy changes the replicas in %s, but DynamoDB adds or removes one an update; "+
			"change one region in the crawl files, deploy, and repeat", list(slices.Concat(added, dropped)))
	case len(dropped) == 1 && slices.Contains(now.running, dropped[0]):
		return fmt.Errorf("the functions in %s would lose their tables; first run `%s`", dropped[0], p.deleteStack(dropped[0]))
	}
	return nil
}

func (p plan) deleteStack(region string) string {
	return fmt.Sprintf("aws cloudformation delete-stack --region %s --stack-name %s", region, p.deployment.RegionStack(region))
}

func list(names []string) string { return strings.Join(names, ", ") }
