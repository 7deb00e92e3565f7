package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

// addHelp adds cobra's help and completion commands, with examples and with our
// exit status for a wrong argument.
func (a *cli) addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  trawl help export"
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			command.Use = "completion [SHELL]"
			command.Example = "  source <(trawl completion bash)\n  trawl completion fish > ~/.config/fish/completions/trawl.fish"
			a.define(command, func(context.Context, []string) error {
				var shells []string
				for _, shell := range command.Commands() {
					shells = append(shells, shell.Name())
				}
				return usageError("use `trawl completion SHELL`, with one of %s", strings.Join(shells, ", "))
			})
		}
	}
}
