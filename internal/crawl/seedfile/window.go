package seedfile

import (
	"errors"
	"io"
	"iter"
	"strings"

	"trawl/internal/web/charset"
)

// lookahead is how much text is at hand when a row begins, and so how far a quoted cell may reach over several lines.
const lookahead = 1 << 20

// window is the part of a file that is being read. One without a file is all of its text.
type window struct {
	text string
	file *charset.FileReader
	err  error
}

// fill reads on if little text is left, and reports whether there is any.
func (w *window) fill() bool {
	for w.file != nil && len(w.text) < lookahead {
		piece, err := w.file.Next()
		w.text += piece
		if errors.Is(err, io.EOF) {
			w.file = nil
		} else if err != nil {
			*w = window{err: err}
		}
	}
	return w.text != ""
}

// lines yields the lines that are left.
func (w *window) lines() iter.Seq[string] {
	return func(yield func(string) bool) {
		for w.fill() {
			var line string
			line, w.text, _ = strings.Cut(w.text, "\n")
			if !yield(line) {
				return
			}
		}
	}
}
