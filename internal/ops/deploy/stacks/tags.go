package stacks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// maxTags is AWS's limit for one resource.
const maxTags = 50

// These are what every tagged service accepts.
var (
	tagName  = regexp.MustCompile(`^[\pL\pN _.:/=+@-]{1,128}$`)
	tagValue = regexp.MustCompile(`^[\pL\pN _.:/=+@-]{1,256}$`)
)

// tags reads an object, or the NAME=VALUE,NAME=VALUE that is easier to type after -c.
func (r *contextReader) tags(key string) map[string]string {
	given, valid := map[string]any{}, true
	if text := r.text(key, ""); text == "" || strings.HasPrefix(text, "{") {
		valid = r.object(key, &given)
	} else {
		for pair := range strings.SplitSeq(text, ",") {
			name, value, _ := strings.Cut(pair, "=")
			given[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	// IAM refuses a role whose tags' names differ only in case.
	tags, lowered := map[string]string{}, map[string]bool{}
	for name, value := range given {
		lower := strings.ToLower(name)
		tags[name], lowered[lower] = spell(value), true
		valid = valid && value != nil && tagName.MatchString(name) && tagValue.MatchString(tags[name]) && !strings.HasPrefix(lower, "aws:")
	}
	if !valid || len(tags) > maxTags || len(lowered) < len(tags) {
		r.refuse(key, fmt.Sprintf(`up to %d names with values, such as {"team": "data"}, `+
			`made of letters, digits, spaces and _.:/=+@-, where no name begins with "aws:" and no two differ only in case`, maxTags))
	}
	return tags
}

// addTags tags the stack, and each of its resources that takes tags.
func addTags(stack awscdk.Stack, tags map[string]string) {
	// The CDK would tag the dashboard, which cfn-lint's schema of CloudFormation refuses.
	props := &awscdk.TagProps{ExcludeResourceTypes: jsii.Strings("AWS::CloudWatch::Dashboard")}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		awscdk.Tags_Of(stack).Add(&name, new(tags[name]), props)
		stack.AddStackTag(&name, new(tags[name]))
	}
}
