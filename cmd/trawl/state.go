package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
)

// stateFlags are those that say where a crawl is kept.
type stateFlags struct {
	backend.Choice
	deployment string
	set        *pflag.FlagSet
}

func addStateFlags(command *cobra.Command) *stateFlags {
	f := &stateFlags{set: command.Flags()}
	f.set.StringVar(&f.State, "state", backend.DefaultFolder, "the `place` of the state: a folder, postgres://…, redis://…, or env:NAME for one in the environment")
	f.set.StringVar(&f.Frontier, "frontier", "", "keep the queue and the sessions in the Redis at this `address`, or env:NAME")
	f.set.StringVar(&f.Files, "files", "", "keep archives and files in this `place`, a folder or s3://BUCKET/FOLDER; the state remembers it")
	f.set.BoolVar(&f.AWS, "aws", false, "use the deployed DynamoDB tables, found through the usual AWS settings")
	f.set.StringVar(&f.deployment, "deployment", "", "use the deployment with this `name` on AWS (default $"+deploy.EnvDeployment+", or trawl); it implies --aws")
	_ = command.MarkFlagDirname("state") // The flag exists.
	return f
}

// chooseBackend sets the backend and the deployment from the flags.
func (a *cli) chooseBackend(f *stateFlags) (err error) {
	// An unset variable in a script must not lead to another place.
	switch {
	case f.State == "":
		return usageError("--state needs a folder, or a server's address")
	case f.Frontier == "" && f.set.Changed("frontier"):
		return usageError("--frontier needs the address of a Redis")
	case f.Files == "" && f.set.Changed("files"):
		return usageError("--files needs a folder, or s3://BUCKET/FOLDER")
	}
	if err := a.chooseDeployment(f.deployment, f.set.Changed("deployment")); err != nil {
		return err
	}
	choice := f.Choice
	choice.AWS, choice.Deployment, choice.Say = f.AWS || f.deployment != "", a.deployment, a.sayLine
	a.backend, err = backend.Choose(choice)
	if err != nil {
		return usageError("%v", err)
	}
	return nil
}

func (a *cli) sayLine(line string) { a.say("%s", line) }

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

// open opens the crawl's state until the command ends. It refuses one that is half copied.
func (a *cli) open(ctx context.Context, c *crawl.Crawl, access backend.Access) (*backend.Opened, error) {
	s, err := a.openAsItIs(ctx, a.backend, c, access)
	if err != nil {
		return nil, err
	}
	return s, s.Control.CheckArrival(ctx)
}

// openAsItIs is open for the commands that can deal with half a copy.
func (a *cli) openAsItIs(ctx context.Context, place backend.Backend, c *crawl.Crawl, access backend.Access) (*backend.Opened, error) {
	s, err := place.Open(ctx, c, access)
	if err == nil {
		a.closers = append(a.closers, s.Close)
	}
	return s, err
}

// openExisting is open for a command that makes no sense before the first run.
func (a *cli) openExisting(ctx context.Context, c *crawl.Crawl, access backend.Access) (*backend.Opened, error) {
	if !a.backend.Exists(ctx, c) {
		return nil, errors.New(a.noState(c))
	}
	return a.open(ctx, c, access)
}

func (a *cli) noState(c *crawl.Crawl) string {
	return fmt.Sprintf("crawl %s has no state in %s; start it with `%s`, or pass --state or --aws", c.Name, a.backend.Traits().Place, a.commandLine("run", c))
}

// commandLine spells another command for the same crawl and state, as a shell would take it.
func (a *cli) commandLine(name string, c *crawl.Crawl) string { return commandOn(a.backend, name, c) }

// commandOn is commandLine for any state.
func commandOn(place backend.Backend, name string, c *crawl.Crawl) string {
	words := append(append(strings.Fields("trawl "+name), c.Path), place.Traits().Flags...)
	for i, word := range words {
		if strings.ContainsAny(word, " \t'\"`$&|;<>()*?#") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
