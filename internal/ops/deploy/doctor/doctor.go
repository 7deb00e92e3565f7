// Package doctor looks for what would make a deploy or a deployed crawl fail. It writes nothing.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/deployed"
	"trawl/internal/ops/deploy/project"
	"trawl/internal/port/awsconf"
	"trawl/internal/state/regions"
)

const (
	// Someone waits for the answer, so a region that is down is given up on soon.
	callTimeout = 10 * time.Second
	attempts    = 2
)

// Level is how a check came out.
type Level string

// The levels. A check that could not be made is a Warning.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the outcome of one check.
type Finding struct {
	Level Level  `json:"level"`
	Check string `json:"check"`
	// Region is empty for a check of the whole account or crawl.
	Region  string `json:"region,omitempty"`
	Message string `json:"message"`
	// Remedy is empty when the level is OK.
	Remedy string `json:"remedy,omitempty"`
}

// Subject is what is examined.
type Subject struct {
	Crawl      *crawl.Crawl
	Deployment deploy.Deployment
	// Project holds the settings of the next deploy, as far as they are known.
	Project project.Settings
	// Version is that of this program.
	Version string
}

// findings collects the outcomes for one region, or for none.
type findings struct {
	region string
	list   []Finding
}

func (f *findings) ok(check, format string, args ...any) {
	f.add(OK, check, fmt.Sprintf(format, args...), "")
}

func (f *findings) add(level Level, check, message, remedy string) {
	f.list = append(f.list, Finding{Level: level, Check: check, Region: f.region, Message: message, Remedy: remedy})
}

func (f *findings) unchecked(check string, err error) {
	f.add(Warning, check, fmt.Sprint("could not check: ", awsconf.Explain(err)),
		"run this again with credentials that have the deployment's read policy")
}

// Examine makes every check that it can, with the usual AWS settings.
func Examine(ctx context.Context, subject Subject) []Finding {
	var all findings
	for _, fault := range deploy.Unfit(subject.Crawl) {
		all.add(Problem, "crawl file", fault.Error(), "edit "+subject.Crawl.Path)
	}
	for _, unused := range deploy.Unused(subject.Crawl) {
		all.add(Warning, "crawl file", unused, "if no such worker is meant to run, remove intake from "+subject.Crawl.Path)
	}
	cfg, err := signIn(ctx, &all)
	if err != nil {
		all.add(Problem, "credentials", awsconf.Explain(err).Error(), "`aws sts get-caller-identity` must work, and AWS_REGION be set")
		return all.list
	}
	home := findHome(ctx, subject, cfg, &all)
	crawling := regions.Of(subject.Crawl, home)
	names := slices.Compact(slices.Sorted(slices.Values(append([]string{home}, crawling...))))
	exams := make([]regionExam, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		exams[i] = regionExam{subject: subject, home: home, cfg: cfg.Copy(), found: findings{region: name}}
		exams[i].cfg.Region = name
		group.Go(func() { exams[i].run(ctx, slices.Contains(crawling, name)) })
	}
	group.Wait()
	for _, exam := range exams {
		all.list = append(all.list, exam.found.list...)
	}
	return all.list
}

func signIn(ctx context.Context, found *findings) (aws.Config, error) {
	cfg, err := awsconf.Load(ctx)
	if err != nil {
		return cfg, err
	}
	cfg = awsconf.Tune(cfg, callTimeout)
	cfg.RetryMaxAttempts = attempts
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err == nil {
		found.ok("credentials", "%s", aws.ToString(caller.Arn))
	}
	return cfg, err
}

// findHome returns the deployment's home region, or the one that the first deploy would give it.
func findHome(ctx context.Context, subject Subject, cfg aws.Config, found *findings) string {
	local := subject.Project
	if local != (project.Settings{}) && local.Deployment.String() != subject.Deployment.String() {
		found.add(Warning, "settings", fmt.Sprintf("this checks deployment %s, but %s here deploys %s", subject.Deployment, project.File, local.Deployment),
			"to check that one, pass --deployment "+local.Deployment.String())
		local = project.Settings{}
	}
	planned := cmp.Or(local.Home, deploy.DefaultHome)
	searched := append([]string{planned, cfg.Region}, regions.Of(subject.Crawl, planned)...)
	home, err := deployed.CloudFormation(cfg).FindHome(ctx, subject.Deployment, searched)
	switch {
	case err != nil:
		found.unchecked("settings", err)
	case home != "" && local.Home != "" && home != local.Home:
		found.add(Problem, "settings", fmt.Sprintf("%s has home %s, but the tables belong to the stack in %s", project.File, local.Home, home),
			fmt.Sprintf("set home to %s: a home cannot move", home))
	}
	return cmp.Or(home, planned)
}
