// Command bench measures the real trawl binaries against their targets, and beside
// other crawlers. A wrong or missing record fails it; a missed target is only printed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"
)

// command declares its flags, and returns what to do once they are parsed.
type command struct {
	name, about string
	declare     func(*flag.FlagSet) func(*bench)
}

func scenarios() []command {
	return []command{
		{"speed", "pages a second on one host, beside wget2, Colly and Scrapy", speed},
		{"hosts", "the share of a polite rate on many slow hosts", hosts},
		{"scale", "CPU and memory on ten times the pages", scale},
		{"stores", "speed and size on PostgreSQL and Redis, beside SQLite", stores},
		{"seeds", "memory for a list of a million seeds", seedLists},
		{"catalog", "time and memory for a product feed of 200,000 items, in four formats", catalog},
		{"units", "DynamoDB units a page, and the meter against the wire", units},
		{"bills", "a month of a small and a large crawl, in dollars", bills},
		{"feed", "what the change feed costs, and how fast it is read", changeFeed},
		{"ui", "how fast `trawl ui` answers on a million records", page},
		{"delivery", "how soon a change reaches a webhook, locally and through the functions", delivery},
		{"lambda", "the share of a polite rate through the functions, and their sizes", lambda},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, os.Args[1:])
	stop()
	os.Exit(status)
}

func run(ctx context.Context, args []string) (status int) {
	chosen := scenarios()
	if len(args) > 0 {
		all := append(scenarios(), command{"site", "serve the site alone, and print a crawl file for it", serveSite},
			command{"revisits", "adaptive revisits against a fixed period, on the changes in -trace FILE", revisits})
		i := slices.IndexFunc(all, func(c command) bool { return c.name == args[0] })
		if i < 0 {
			usage(all)
			return 2
		}
		chosen, args = all[i:i+1], args[1:]
	}
	if chosen[0].name != "site" {
		fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	}
	for _, c := range chosen {
		flags := flag.NewFlagSet(c.name, flag.ExitOnError)
		action := c.declare(flags)
		_ = flags.Parse(args) // A bad flag ends the program.
		if flags.NArg() > 0 {
			fmt.Fprintf(os.Stderr, "unexpected argument %q: name one scenario, then its flags\n", flags.Arg(0))
			return 2
		}
		err := withBench(ctx, action)
		if ctx.Err() != nil {
			return 130
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s FAILED: %v\n", c.name, err)
			status = 1
		}
	}
	return status
}

func usage(all []command) {
	fmt.Fprint(os.Stderr, "usage: go run . [NAME [FLAGS]]\n\nWith no name, every scenario runs. NAME -h lists its flags.\n\n")
	for _, c := range all {
		fmt.Fprintf(os.Stderr, "  %-8s %s\n", c.name, c.about)
	}
}

// positiveFlag declares a flag for a number that is at least 1.
func positiveFlag(flags *flag.FlagSet, name string, value int, about string) *int {
	flags.Func(name, fmt.Sprintf("%s (default %d)", about, value), func(text string) (err error) {
		value, err = strconv.Atoi(text)
		if err != nil || value < 1 {
			return errors.New("want a whole number of at least 1")
		}
		return nil
	})
	return &value
}
