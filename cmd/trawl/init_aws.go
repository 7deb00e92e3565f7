package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/deploy/project"
)

// projectOptions are the flags of `init --aws`.
type projectOptions struct {
	wanted                       bool
	deployment, home, alarmEmail string
}

func (o *projectOptions) addTo(flags *pflag.FlagSet) {
	flags.BoolVar(&o.wanted, "aws", false, "lay out a folder to deploy from, with cdk.json and crawls/")
	flags.StringVar(&o.deployment, "deployment", "", "with --aws, the deployment's `name` (default $"+deploy.EnvDeployment+", or trawl)")
	flags.StringVar(&o.home, "home", "", "with --aws, the `region` that owns the tables, which cannot move later (default "+deploy.DefaultHome+")")
	flags.StringVar(&o.alarmEmail, "alarm-email", "", "with --aws, the `address` that alarms are mailed to")
}

// initProject lays out dir for `cdk deploy`. replace allows it to overwrite cdk.json.
func (a *cli) initProject(dir string, o projectOptions, replace bool) error {
	if err := a.chooseDeployment(o.deployment, o.deployment != ""); err != nil {
		return err
	}
	settings := project.Settings{Deployment: a.deployment, Home: cmp.Or(o.home, deploy.DefaultHome), AlarmEmail: o.alarmEmail}
	if !crawlfile.IsRegion(settings.Home) {
		return usageError("--home %q is not a region, such as us-east-1", o.home)
	}
	if o.alarmEmail != "" && !deploy.IsEmail(o.alarmEmail) {
		return usageError("--alarm-email %q is not one plain address, such as ops@example.com", o.alarmEmail)
	}
	path := filepath.Join(dir, project.File)
	if _, err := os.Stat(path); err == nil && !replace {
		return fmt.Errorf("%s already exists; choose another folder, or replace it and its settings with --force", path)
	}
	archive, err := project.ArchiveDir()
	if err != nil {
		return err
	}
	cdkApp, portable, err := project.FindApp(archive)
	if err != nil {
		return err
	}
	if err := project.Create(dir, cdkApp, settings); err != nil {
		return err
	}
	a.say("wrote %s, with home %s; next, in that folder: put a crawl file in crawls/, and run `cdk bootstrap` and `cdk deploy --all`", path, settings.Home)
	if !portable {
		a.say("it runs the CDK app by its path here; to share the folder, put %s on PATH and set \"app\" to \"trawl-cdk\"", archive)
	}
	_, err = fmt.Fprintln(a.stdout, path)
	return err
}
