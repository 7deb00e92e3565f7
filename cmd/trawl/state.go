package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
)

// chooseDeployment takes the value of --deployment if that was given, and else the environment's.
func (a *cli) chooseDeployment(name string, given bool) (err error) {
	source := "--deployment"
	if !given {
		source, name = deploy.EnvDeployment, os.Getenv(deploy.EnvDeployment)
	}
	if given && name == "" {
		// An unset variable in a script must not lead to the default deployment.
		return usageError("--deployment needs a name")
	}
	a.deployment, err = deploy.ParseDeployment(name)
	if err != nil {
		return usageError("%s: %v", source, err)
	}
	return nil
}

// open opens the crawl's state until the command ends.
func (a *cli) open(ctx context.Context, c *crawl.Crawl, access backend.Access) (*backend.Opened, error) {
	s, err := a.backend.Open(ctx, c, access)
	if err == nil {
		a.closers = append(a.closers, s.Close)
	}
	return s, err
}

// openExisting is open for a command that makes no sense before the first run.
func (a *cli) openExisting(ctx context.Context, c *crawl.Crawl, access backend.Access) (*backend.Opened, error) {
	if !a.backend.Exists(c) {
		return nil, errors.New(a.noState(c))
	}
	return a.open(ctx, c, access)
}

func (a *cli) noState(c *crawl.Crawl) string {
	return fmt.Sprintf("crawl %s has no state in %s; start it with `trawl run %s`, or pass --state or --aws", c.Name, a.stateFlag, c.Path)
}

// commandLine spells another command for the same crawl and state, as a shell would take it.
func (a *cli) commandLine(name string, c *crawl.Crawl) string {
	words := append(append(strings.Fields("trawl "+name), c.Path), a.backend.Traits().Flags...)
	for i, word := range words {
		if strings.ContainsAny(word, " \t'\"`$&|;<>()*?#") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
