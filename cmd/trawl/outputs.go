package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/outputs"
)

func (a *cli) outputsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "outputs",
		Short:   "Test an output, or deliver its changes again",
		Example: "  trawl outputs test shoes.yaml\n  trawl outputs replay shoes.yaml drops --since 24h",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return fmt.Errorf("test or replay is missing") },
	}
	test := a.onFile(&cobra.Command{
		Use:   "test FILE [NAME]",
		Short: "Send a marked sample event, and say what answered",
		Long: `Send a sample event of the kind "test" to one output, or to all, from this machine.
It passes by when, and leaves the outputs' progress as it is.`,
		Example: "  trawl outputs test shoes.yaml drops",
	}, a.testOutputs)
	var since string
	replay := a.onFile(&cobra.Command{
		Use:   "replay FILE NAME",
		Short: "Deliver an output's changes again from a time",
		Long: `Deliver an output's changes again, under the same event IDs, from up to 30 days ago.
With --aws the deployment does it, from its next tick.`,
		Example: "  trawl outputs replay shoes.yaml drops --since 24h",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error { return a.replay(ctx, c, args, since) })
	replay.Flags().StringVar(&since, "since", "", "the `time` to deliver from: 24h, 2026-12-01 or RFC 3339")
	command.AddCommand(test, replay)
	return command
}

// pickOutputs returns the output that args names, or all of them if it is empty.
func pickOutputs(c *crawl.Crawl, args []string) ([]crawl.Output, error) {
	if len(c.Outputs) == 0 {
		return nil, usageError("%s has no outputs; add some, such as outputs: [{name: alerts, webhook: 'https://…'}]", c.Path)
	}
	if len(args) == 0 {
		return c.Outputs, nil
	}
	var names []string
	for _, o := range c.Outputs {
		names = append(names, o.Name)
	}
	i := slices.Index(names, args[0])
	if i < 0 {
		return nil, usageError("the crawl has no output %q; it has %s", args[0], strings.Join(names, ", "))
	}
	return c.Outputs[i : i+1], nil
}

func (a *cli) testOutputs(ctx context.Context, c *crawl.Crawl, args []string) error {
	picked, err := pickOutputs(c, args)
	if err != nil {
		return err
	}
	a.warn(c)
	s, err := a.open(ctx, c, backend.Reading)
	if err != nil {
		return err
	}
	sinks, err := worker.Sinks(ctx, c, s.Secrets)
	if err != nil {
		return err
	}
	var failed error
	for i := range picked {
		answer, err := sinks.Test(ctx, &picked[i])
		verdict := "ok"
		if err != nil {
			verdict, answer, failed = "failed", err.Error(), &exitError{status: exitFailed}
		}
		if _, err := fmt.Fprintf(a.stdout, "%s: %s: %s\n", picked[i].Name, verdict, answer); err != nil {
			return err
		}
	}
	return failed
}

func (a *cli) replay(ctx context.Context, c *crawl.Crawl, args []string, sinceFlag string) error {
	picked, err := pickOutputs(c, args)
	if err != nil {
		return err
	}
	since, err := parseSince(sinceFlag)
	if err != nil {
		return err
	}
	if since == 0 || since > stamp.Now() {
		return usageError("replay needs --since with a time in the past, such as 24h or 2026-12-01")
	}
	s, err := a.openExisting(ctx, c, backend.Operating)
	if err != nil {
		return err
	}
	if oldest := stamp.Now().Add(-s.Feed.Retention()); since < oldest {
		a.say("warning: changes are kept for 30 days, so the replay starts at %s", oldest)
		since = oldest
	}
	if err := s.Outputs.Replay(ctx, &picked[0], since); err != nil {
		return err
	}
	if a.backend.Traits().Regional {
		a.say("%s: the deployment will deliver again from %s; `%s` shows its backlog", args[0], since, a.commandLine("status", c))
		return nil
	}
	return a.deliverNow(ctx, s, picked)
}

// deliverNow delivers all that waits for one output, and fails if any is left.
func (a *cli) deliverNow(ctx context.Context, s *backend.Opened, one []crawl.Output) error {
	delivery, err := worker.Delivery(ctx, s.State, one, a.sayWarning)
	if err != nil {
		return err
	}
	before, err := s.Outputs.Status(ctx, &one[0])
	if err != nil {
		return err
	}
	if err := delivery.Drain(ctx, one); err != nil {
		return err
	}
	after, err := s.Outputs.Status(ctx, &one[0])
	if err != nil {
		return err
	}
	a.say("%s: delivered %s", after.Name, plural(after.Delivered-before.Delivered, "event"))
	a.sayOutputTrouble(s.Crawl, after)
	if after.RetryAt != 0 || after.SetAside > 0 && after.SetAsideAt > before.SetAsideAt {
		return &exitError{status: exitFailed}
	}
	return nil
}

func (a *cli) sayWarning(message string) { a.say("warning: %s", message) }

// sayOutputTrouble says what an output has not delivered, and the way out.
func (a *cli) sayOutputTrouble(c *crawl.Crawl, o outputs.Status) {
	if o.Backlog > 0 || o.Copying || o.RetryAt != 0 {
		a.say("waiting: output %s: %s. Nothing is lost: the next run goes on from there.", o.Name, describeBacklog(o))
	}
	for _, loss := range outputLosses(o, a.commandLine("outputs replay", c)) {
		a.say("output %s: %s", o.Name, loss)
	}
}

func describeBacklog(o outputs.Status) string {
	text := plural(o.Backlog, "change") + " waiting"
	if o.Oldest != 0 {
		text += " since " + o.Oldest.String()
	}
	if o.Copying {
		text += ", and its first copy of the records"
	}
	if o.RetryAt != 0 {
		text += fmt.Sprintf("; last error: %s; next try at %s", o.LastError, o.RetryAt)
	}
	return text
}

// outputLosses lists what an output will not deliver by itself.
func outputLosses(o outputs.Status, replayCommand string) (lines []string) {
	if o.SetAside > 0 {
		lines = append(lines, fmt.Sprintf("%s set aside; `%s %s --since %s` tries again", plural(o.SetAside, "event"), replayCommand, o.Name, o.SetAsideSince))
	}
	for _, r := range o.Refusals {
		lines = append(lines, fmt.Sprintf("refused: %s: %s", r.Record, r.Reason))
	}
	if o.Gap != "" {
		lines = append(lines, o.Gap)
	}
	return lines
}

func printOutputs(out *sheet, all []outputs.Status, replayCommand string) {
	if len(all) > 0 {
		out.section("Outputs")
	}
	for _, o := range all {
		out.row("", o.Name, o.Kind, count(o.Delivered)+" delivered, "+describeBacklog(o))
		if o.LastError != "" && o.RetryAt == 0 {
			out.row("", "", "", fmt.Sprintf("recovered from its last error, at %s: %s", o.LastErrorAt, o.LastError))
		}
		for _, loss := range outputLosses(o, replayCommand) {
			out.row("", "", "", loss)
		}
	}
}
