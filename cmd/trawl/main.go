// Command trawl runs and inspects crawls, on this machine or on deployed tables.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"trawl/internal/app"
	"trawl/internal/app/backend"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/budget"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitBudget      = 3
	exitExpect      = 4
	exitInterrupted = 130
)

// exitError is an error with an exit status of its own. Its text is empty if the command has printed the reason already.
type exitError struct {
	status int
	text   string
}

func (e *exitError) Error() string { return e.text }

func usageError(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Sprintf(format, args...)}
}

// cli is what the commands share.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// backend is where the state is, as the flags say.
	backend backend.Backend
	// deployment is the one on AWS that --deployment or the environment names.
	deployment deploy.Deployment
	// started is set once the command line has been understood. An error before that is a usage error.
	started bool
	// closers run when the command ends, last first.
	closers []func()
}

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once, which loses nothing either.
	context.AfterFunc(ctx, stop)
	a := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.main(ctx, os.Args[1:]))
}

func (a *cli) main(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	var exit *exitError
	var file *crawlfile.Error
	switch {
	case err == nil:
		return 0
	case !a.started:
		a.say("%s\nRun '%s --help' for usage.", withoutPasswords(err.Error(), args), command.CommandPath())
		return exitUsage
	case errors.As(err, &exit):
		if exit.text != "" {
			a.say("%s", exit.text)
		}
		return exit.status
	case errors.As(err, &file):
		a.say("%v", err)
		return exitUsage
	case ctx.Err() != nil:
		a.say("interrupted")
		return exitInterrupted
	case errors.Is(err, budget.ErrSpent):
		a.say("stopped: today's budget is spent. It renews at 00:00 UTC, or raise budget.writes_per_day or budget.dollars_per_day; then run this again.")
		return exitBudget
	}
	a.say("trawl: %v", firstError(err))
	return exitFailed
}

// withoutPasswords respells the addresses that the flag parser has quoted from the arguments.
func withoutPasswords(message string, args []string) string {
	for _, arg := range args {
		if _, value, isFlag := strings.Cut(arg, "="); isFlag && strings.HasPrefix(arg, "-") {
			arg = value
		}
		message = strings.ReplaceAll(message, arg, backend.Shown(arg))
	}
	return message
}

// firstError picks one of several errors: they nearly always share a cause.
func firstError(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\n")
	return text
}

func (a *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "trawl",
		Short: "A polite web crawler that loses nothing, on a laptop or on AWS",
		Long: `trawl crawls the sites of a crawl file into records, on this machine or on AWS.

Exit status: 0 done, 1 failed, 2 bad usage or crawl file, 3 stopped by the
budget, 4 an expect was missed, 130 interrupted.`,
		Example:       "  trawl demo\n  trawl init https://shop.example\n  trawl run shop-example.yaml\n  trawl export shop-example.yaml -o prices.csv",
		Version:       app.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("trawl {{.Version}}\n")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start", []*cobra.Command{a.demoCommand(), a.initCommand(), a.checkCommand(), a.tryCommand(), a.runCommand()}},
		{"Read", []*cobra.Command{a.statusCommand(), a.changesCommand(), a.exportCommand(), a.getCommand(), a.diffCommand(), a.whyCommand(), a.costCommand(), a.uiCommand()}},
		{"Steer", []*cobra.Command{a.addCommand(), a.pauseCommand(), a.resumeCommand(), a.recrawlCommand(), a.reextractCommand(), a.outputsCommand(), a.deleteCommand()}},
		{"Operate", []*cobra.Command{a.doctorCommand(), a.repairCommand(), a.failoverCommand(), a.copyCommand(), a.tablesCommand(), a.schemaCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.addHelp(root)
	return root
}
