package deploy

import (
	"cmp"
	"fmt"
	"regexp"

	"trawl/internal/port/table"
)

// Deployment is the prefix of every name on AWS, which lets several deployments share
// an account and a region. The zero value is the default one, "trawl".
type Deployment string

// EnvDeployment names the deployment, for the functions and for the command line.
const EnvDeployment = "TRAWL_DEPLOYMENT"

// DeploymentRule says in words what ParseDeployment accepts. Every AWS service takes
// such a name, and the length leaves room within the shortest limit, a function's 64.
const DeploymentRule = "up to 32 lower-case letters, digits and hyphens, starting with a letter, such as trawl-staging"

var deploymentName = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$`)

// ParseDeployment checks a deployment's name. Empty is the default.
func ParseDeployment(name string) (Deployment, error) {
	if name != "" && !deploymentName.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a deployment; use %s", name, DeploymentRule)
	}
	return Deployment(name), nil
}

// String is the prefix itself, which is also the namespace of the metrics.
func (d Deployment) String() string { return cmp.Or(string(d), "trawl") }

// IsDefault reports whether commands find this deployment without being told its name.
func (d Deployment) IsDefault() bool { return d.String() == Deployment("").String() }

// Name names a function, a queue, an alarm or any other resource. Names are fixed, so
// that the manual and other systems can spell them.
func (d Deployment) Name(resource string) string { return d.String() + "-" + resource }

// Table names one of the tables.
func (d Deployment) Table(name table.Name) string { return name.Physical(d.String()) }

// DataStack names the stack that owns the global tables.
func (d Deployment) DataStack() string { return d.Name("data") }

// RegionStack names the stack that crawls in a region.
func (d Deployment) RegionStack(region string) string { return d.Name(region) }
