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
	tags := map[string]string{}
	for name, value := range given {
		tags[name] = spell(value)
		valid = valid && tagName.MatchString(name) && tagValue.MatchString(tags[name]) && !strings.HasPrefix(strings.ToLower(name), "aws:")
	}
	if !valid || len(tags) > maxTags {
		r.refuse(key, fmt.Sprintf(`up to %d names with values, such as {"team": "data"}, `+
			"made of letters, digits, spaces and _.:/=+@-, and with no name that begins aws:", maxTags))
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
