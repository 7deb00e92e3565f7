package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
)

// say writes a line for people, on standard error.
func (a *cli) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

// printable keeps a site's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// sheet collects lines whose tab-separated cells line up.
type sheet struct {
	out  io.Writer
	text strings.Builder
	bold bool
}

func newSheet(out io.Writer) *sheet {
	return &sheet{out: out, bold: isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// row adds a line of cells.
func (s *sheet) row(cells ...any) {
	for i, cell := range cells {
		if i > 0 {
			s.text.WriteByte('\t')
		}
		s.text.WriteString(strings.NewReplacer("\t", " ", "\n", " ").Replace(printable(fmt.Sprint(cell))))
	}
	s.text.WriteByte('\n')
}

// section starts a block whose columns are its own.
func (s *sheet) section(title string) {
	if s.text.Len() > 0 {
		s.text.WriteByte('\n')
	}
	title = printable(title)
	if s.bold {
		title = "\x1b[1m" + title + "\x1b[0m"
	}
	s.text.WriteString(title + "\n")
}

// counts adds a section of figures, the largest first, unless there are none.
func (s *sheet) counts(title string, figures map[string]int) {
	if len(figures) > 0 {
		s.section(title)
	}
	for _, name := range largestFirst(figures) {
		s.row("", count(figures[name]), name)
	}
}

func (s *sheet) print() error {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(w, s.text.String()) // A Builder takes everything.
	_ = w.Flush()
	var out strings.Builder
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(s.out, out.String())
	return err
}

func largestFirst(figures map[string]int) []string {
	return slices.SortedFunc(maps.Keys(figures), func(a, b string) int { return cmp.Or(figures[b]-figures[a], strings.Compare(a, b)) })
}

// summarise lists the largest few figures on one line.
func summarise(figures map[string]int) string {
	var parts []string
	for i, name := range largestFirst(figures) {
		if i == 10 {
			parts = append(parts, "…")
			break
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", name, count(figures[name])))
	}
	return strings.Join(parts, ", ")
}

func (a *cli) printJSON(value any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// count groups a number's digits.
func count[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// plural counts a noun that takes an s.
func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

// waiting says how many pages wait.
func waiting(n int) string {
	if n == 1 {
		return "1 page waits"
	}
	return count(n) + " pages wait"
}

func percent(rate float64) string {
	return strconv.FormatFloat(float64(int(rate*1000+1e-6))/10, 'f', -1, 64) + "%"
}
