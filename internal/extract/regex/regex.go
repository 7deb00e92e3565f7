// Package regex searches with a regular expression in a way that a context can stop.
//
// The regexp package never backtracks, but one search still costs up to the length of the
// text times the size of the pattern, and finding every match can cost that for each match.
package regex

import (
	"context"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxUninterrupted is the largest search, in bytes times instructions, that runs without a look at the
// context. Its worst case is about half a second. The usual case is much faster than a search that can stop.
const maxUninterrupted = 50_000_000

// Regex is a compiled regular expression. It is safe for concurrent use.
type Regex struct {
	*regexp.Regexp
	instructions int
	// afterRune matches any rune and then the expression, so that ^ and \b see what
	// stands before a search that starts within the text. It is nil if they do not occur.
	afterRune *regexp.Regexp
}

// Compile compiles an expression in the syntax of the regexp package.
func Compile(text string) (*Regex, error) {
	re, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	r := &Regex{Regexp: re, instructions: len(program.Inst)}
	if slices.ContainsFunc(program.Inst, looksBehind) {
		r.afterRune, err = regexp.Compile(`(?s:.)(` + parsed.String() + `)`)
	}
	return r, err
}

func looksBehind(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyEndLine|syntax.EmptyEndText) != 0
}

// First returns what FindStringSubmatchIndex would, or nil once ctx has ended.
func (r *Regex) First(ctx context.Context, text string) []int {
	return r.find(ctx, r.Regexp, text)
}

// All yields what FindAllStringSubmatchIndex would. It stops early once ctx has ended.
func (r *Regex) All(ctx context.Context, text string) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from, lastEnd := 0, -1; from <= len(text); {
			span := r.firstFrom(ctx, text, from)
			// An empty match right after another match does not count.
			if span == nil || span[1] != lastEnd && !yield(span) {
				return
			}
			from, lastEnd = span[1], span[1]
			if span[0] == span[1] {
				_, size := utf8.DecodeRuneInString(text[from:])
				from += max(size, 1)
			}
		}
	}
}

// firstFrom returns the first match that starts at an offset or later.
func (r *Regex) firstFrom(ctx context.Context, text string, from int) []int {
	var span []int
	if from == 0 || r.afterRune == nil {
		span = r.find(ctx, r.Regexp, text[from:])
	} else {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		from -= size
		span = r.find(ctx, r.afterRune, text[from:])
		if span != nil {
			span = span[2:]
		}
	}
	for i := range span {
		if span[i] >= 0 {
			span[i] += from
		}
	}
	return span
}

func (r *Regex) find(ctx context.Context, re *regexp.Regexp, text string) []int {
	if ctx.Err() != nil {
		return nil
	}
	if len(text) <= maxUninterrupted/r.instructions {
		return re.FindStringSubmatchIndex(text)
	}
	span := re.FindReaderSubmatchIndex(&runeReader{ctx, strings.NewReader(text)})
	if ctx.Err() != nil {
		return nil // The text was cut short, so a match may be wrong.
	}
	return span
}

// runeReader ends its text early when the context ends.
type runeReader struct {
	ctx  context.Context
	text *strings.Reader
}

func (r *runeReader) ReadRune() (c rune, size int, err error) {
	if err := r.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return r.text.ReadRune()
}
