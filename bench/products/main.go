// Command products scores the product preset on a folder of labelled pages.
// docs/products.md describes the folder.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/extract"
)

const crawlFile = `
name: products
seeds: [https://shop.example/]
records: [{preset: product}]
`

type options struct{ partlyLabelled, listMisses bool }

func main() {
	var o options
	flag.BoolVar(&o.partlyLabelled, "partial", false, "score a field only on the pages that label it; otherwise a value without a label is wrong")
	flag.BoolVar(&o.listMisses, "misses", false, "list the misses on the tuning hosts; those on held-out hosts are never listed")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./products [-partial] [-misses] FOLDER...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() == 0 {
		flag.Usage()
		os.Exit(2)
	}
	for _, folder := range flag.Args() {
		if err := scoreFolder(os.Stdout, folder, o); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// scoreFolder prints the scores of a folder's tuning hosts, held-out hosts and all hosts.
func scoreFolder(out io.Writer, folder string, o options) error {
	pages, err := readFolder(folder)
	if err != nil {
		return err
	}
	settings, err := new(crawlfile.Loader).Parse("products.yaml", []byte(crawlFile))
	if err != nil {
		return err
	}
	extractor, err := extract.New(settings)
	if err != nil {
		return err
	}
	var spent time.Duration
	for _, p := range pages {
		p.partlyLabelled = o.partlyLabelled
		started := time.Now()
		result, err := extractor.Extract(context.Background(), p.response)
		spent += time.Since(started)
		// A page past a limit yields nothing in a crawl too, so it counts as a miss.
		if limit := new(extract.LimitError); err != nil && !errors.As(err, &limit) {
			return fmt.Errorf("%s: page %s: %w", folder, p.name, err)
		}
		if len(result.Records) > 0 {
			p.record = &result.Records[0]
		}
	}
	tuning := slices.DeleteFunc(slices.Clone(pages), (*page).isHeldOut)
	heldOut := slices.DeleteFunc(slices.Clone(pages), func(p *page) bool { return !p.isHeldOut() })
	fmt.Fprintf(out, "%s: %.1f ms a page\n", folder, spent.Seconds()*1000/float64(len(pages)))
	printScores(out, "tuning", tuning)
	printScores(out, "held out", heldOut)
	printScores(out, "all", pages)
	if o.listMisses {
		printMisses(out, tuning)
	}
	return nil
}
