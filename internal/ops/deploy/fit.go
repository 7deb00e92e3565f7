package deploy

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
)

// ManagedSecret begins the name of a secret in Secrets Manager.
const ManagedSecret = "secretsmanager:"

// secretID is a secret's name or ARN. It admits no wildcard, as it goes into a policy.
// The secrets that other AWS services make have a "!" in their names.
var secretID = regexp.MustCompile(`^(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:)?[\w/+=.@!-]+$`)

// IsEmail reports whether text is one address with nothing around it.
func IsEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

// Unfit lists what works on a laptop and cannot work in a function.
func Unfit(c *crawl.Crawl) []error {
	faults := undeployableOutputs(c)
	for _, secret := range append(crawlfile.Secrets(c), crawlfile.OutputSecrets(c)...) {
		switch id, managed := strings.CutPrefix(secret, ManagedSecret); {
		case !managed:
			faults = append(faults, fmt.Errorf("%s: secret %q cannot be deployed, as its value would be in the template; "+
				"store it in Secrets Manager and write %sNAME", c.Path, secret, ManagedSecret))
		case !secretID.MatchString(id):
			faults = append(faults, fmt.Errorf("%s: secret %q is neither the name nor the ARN of a secret; "+
				"a name holds letters, digits and /_+=.@-", c.Path, secret))
		}
	}
	if len(c.Render) > 0 && c.Browser == "" {
		faults = append(faults, fmt.Errorf("%s: render needs a browser, and Lambda has none; "+
			"set browser to a secret that holds a remote Chromium's endpoint", c.Path))
	}
	return faults
}

// Unused lists what a crawl file asks for and a deployment does without.
func Unused(c *crawl.Crawl) []string {
	if c.Intake == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s: no function reads the intake topic %s, which is a command-line feature; "+
		"keep `trawl run %[1]s --aws --watch` running, or send the messages to the deployment's intake queue", c.Path, c.Intake.Name)}
}

// undeployableOutputs lists the outputs that a function could not write to.
func undeployableOutputs(c *crawl.Crawl) (faults []error) {
	for _, o := range c.Outputs {
		_, _, onS3 := crawl.S3Folder(o.Address.Text)
		switch {
		case o.Address.Secret != "" && slices.Contains([]crawl.OutputKind{crawl.Files, crawl.SQS, crawl.SNS}, o.Kind):
			faults = append(faults, fmt.Errorf("%s: output %s keeps its address in a secret, so the stack cannot grant access to it alone; "+
				"write the address itself, which is of no use without that grant", c.Path, o.Name))
		case o.Kind == crawl.Files && !onS3:
			faults = append(faults, fmt.Errorf("%s: output %s writes to a folder, and Lambda keeps no files; write s3://BUCKET/FOLDER/", c.Path, o.Name))
		}
	}
	return faults
}
