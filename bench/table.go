package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The output is Markdown, ready for docs/performance.md.

func heading(format string, args ...any) { fmt.Printf("\n### "+format+"\n", args...) }

func note(format string, args ...any) { fmt.Printf("\n"+format+"\n", args...) }

func columns(names ...string) {
	fmt.Println()
	row(names...)
	fmt.Println(strings.Repeat("|---", len(names)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// targets starts a table whose rows are judged or reported.
func targets() { columns("Measure", "Figure", "Target", "") }

func judged(measure, figure, target string, met bool) {
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	row(measure, figure, target, verdict)
}

func reported(measure, figure string) { row(measure, figure, "", "") }

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func megabytes(mb float64) string {
	if mb == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%.0f MB", mb)
}

// median takes the lower of two middle values.
func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}
