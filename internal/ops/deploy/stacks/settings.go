package stacks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
)

// settings are the context values: those of cdk.json, and of -c NAME=VALUE.
type settings struct {
	deployment deploy.Deployment
	crawls     string
	home       string
	// account is empty to take that of the caller's credentials.
	account    string
	arch       string
	alarmEmail string
	// fetchConcurrency and storeConcurrency are zero for the defaults, which depend on the region's crawls.
	fetchConcurrency int
	storeConcurrency int
	archiveDays      int
	// maxWriteUnits is zero to derive the backstop from the budgets, or unlimited.
	maxWriteUnits int
	// dropRegion is the one replica that this deploy may remove.
	dropRegion string
	// deployed stands in for asking AWS what is deployed. It is nil to ask.
	deployed *existing
	tags     map[string]string
	// vpc holds the networks by region.
	vpc map[string]network
	// given names the settings that have a value, and that should keep it from one deploy to the next.
	given []string
}

// unlimited is the maxWriteUnits "none".
const unlimited = -1

// The range that Lambda accepts for an event source's maximum concurrency.
const (
	minConcurrency = 2
	maxConcurrency = 1000
)

func readSettings(given map[string]any, notes io.Writer) (settings, error) {
	r := contextReader{given: given}
	s := settings{
		deployment:       r.deployment("deployment"),
		crawls:           r.text("crawls", "crawls"),
		home:             r.region("home"),
		account:          r.account("account"),
		arch:             r.text("arch", "arm64"),
		alarmEmail:       r.email("alarmEmail"),
		fetchConcurrency: r.number("fetchConcurrency", 0, minConcurrency, maxConcurrency),
		storeConcurrency: r.number("storeConcurrency", 0, minConcurrency, maxConcurrency),
		archiveDays:      r.number("archiveDays", 30, 1, 36_500),
		maxWriteUnits:    r.writeUnits("maxWriteUnits"),
		dropRegion:       r.region("dropRegion"),
		deployed:         r.existing("deployed"),
		tags:             r.tags("tags"),
		vpc:              r.vpc("vpc"),
	}
	s.given = slices.DeleteFunc(without(r.read, "dropRegion", "deployed"), func(key string) bool { return given[key] == nil })
	if r.text("home", "") == "" {
		r.refuse("home", "the region that owns the tables, such as us-east-1")
	}
	if s.arch != "arm64" && s.arch != "amd64" {
		r.refuse("arch", "arm64 or amd64")
	}
	if named := os.Getenv(deploy.EnvDeployment); named != "" && given["deployment"] == nil && named != s.deployment.String() {
		// Someone whose commands all go to staging would not expect this deploy to go elsewhere.
		r.faults = append(r.faults, fmt.Errorf("%s is %s, but the stacks take their name from the context, which has none; "+
			"pass -c deployment=%[2]s, or -c deployment=%s for the default one", deploy.EnvDeployment, named, s.deployment))
	}
	for _, key := range r.unread() {
		fmt.Fprintf(notes, "warning: context %q is not a setting of trawl; they are %s\n", key, strings.Join(r.read, ", "))
	}
	return s, errors.Join(r.faults...)
}

// contextReader collects every fault, so that one synth reports them all.
type contextReader struct {
	given  map[string]any
	read   []string
	faults []error
}

func (r *contextReader) refuse(key, want string) {
	r.faults = append(r.faults, fmt.Errorf("context %s is %q, but must be %s; set it in cdk.json or with -c %s=VALUE",
		key, r.text(key, ""), want, key))
}

// text returns a value as it would be typed after -c, since cdk.json may hold it as a number.
func (r *contextReader) text(key, fallback string) string {
	if !slices.Contains(r.read, key) {
		r.read = append(r.read, key)
	}
	if r.given[key] == nil {
		return fallback
	}
	return spell(r.given[key])
}

// spell writes text as it is, and any other value as JSON.
func spell(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}

func (r *contextReader) number(key string, fallback, least, most int) int {
	text := r.text(key, "")
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		r.refuse(key, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return n
}

func (r *contextReader) writeUnits(key string) int {
	if r.text(key, "") == "none" {
		return unlimited
	}
	return r.number(key, 0, 1, 10_000_000)
}

// object decodes a value that cdk.json holds as an object, and -c as JSON text. It reports
// false if the value has another shape, and leaves into alone if there is none.
func (r *contextReader) object(key string, into any) bool {
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(r.text(key, ""), "{}")))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil && !decoder.More()
}

func (r *contextReader) region(key string) string {
	text := r.text(key, "")
	if text != "" && !crawlfile.IsRegion(text) {
		r.refuse(key, "a region, such as us-east-1")
	}
	return text
}

var accountID = regexp.MustCompile(`^\d{12}$`)

func (r *contextReader) account(key string) string {
	text := r.text(key, "")
	if text != "" && !accountID.MatchString(text) {
		r.refuse(key, `an account's twelve digits, such as "012345678901"`)
	}
	return text
}

func (r *contextReader) email(key string) string {
	text := r.text(key, "")
	if text != "" && !deploy.IsEmail(text) {
		r.refuse(key, "one plain address, such as ops@example.com")
	}
	return text
}

func (r *contextReader) deployment(key string) deploy.Deployment {
	d, err := deploy.ParseDeployment(r.text(key, ""))
	if err != nil {
		r.refuse(key, deploy.DeploymentRule)
	}
	return d
}

func (r *contextReader) existing(key string) *existing {
	text := r.text(key, "")
	switch text {
	case "":
		return nil
	case "none":
		return &existing{}
	}
	replicas := strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	if slices.ContainsFunc(replicas, func(name string) bool { return !crawlfile.IsRegion(name) }) {
		r.refuse(key, "none, or the regions that hold the tables with the home first, such as us-east-1,eu-central-1")
	}
	return &existing{home: replicas[0], replicas: replicas}
}

// unread lists the keys that look like misspelt settings. Those of the CDK itself
// all hold punctuation.
func (r *contextReader) unread() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.given)), func(key string) bool {
		return slices.Contains(r.read, key) || strings.ContainsAny(key, ":@-")
	})
}
