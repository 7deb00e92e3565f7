package pdf

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"trawl/internal/extract/file"
	"trawl/internal/testing/pdfs"
)

// The cases share one reader, because it takes seconds to start.
func TestReader(t *testing.T) {
	r := NewReader("")
	good := pdfs.Text("Gebühr: 12,50 €\nA well-\nknown (rule)", "", "Second page  ")
	wantText := func(t *testing.T, data []byte) {
		t.Helper()
		text, err := r.Text(t.Context(), data, time.Time{})
		if want := "Gebühr: 12,50 €\nA well-\nknown (rule)\n\nSecond page"; err != nil || text != want {
			t.Errorf("got %q, %v; want %q", text, err, want)
		}
	}
	wantNoText := func(t *testing.T, data []byte, want file.Reason) {
		t.Helper()
		text, err := r.Text(t.Context(), data, time.Time{})
		if none, ok := errors.AsType[*file.NoText](err); !ok || none.Reason != want || text != "" {
			t.Errorf("got %.80q, %v; want %s", text, err, want)
		}
	}
	t.Run("keeps the lines and the pages", func(t *testing.T) { wantText(t, good) })
	t.Run("reads past what a server printed around the file", func(t *testing.T) {
		wantText(t, []byte("\n<b>Warning</b>\n"+string(good)+"<!-- 0.2 s -->"))
	})
	t.Run("says why there is no text", func(t *testing.T) {
		wantNoText(t, pdfs.Scan(), file.ImageOnly)
		wantNoText(t, pdfs.Encrypted(), file.Encrypted)
		wantNoText(t, good[:len(good)*2/3], file.Damaged)
		wantNoText(t, []byte("%PDF-1.7\nnothing\n%%EOF"), file.Damaged)
		wantNoText(t, bytes.Replace(good, []byte("8 0 R]"), []byte("0 0 R]"), 1), file.Damaged)
	})
	endless := pdfs.Drawn("BT /F1 9 Tf " + strings.Repeat("(abc) Tj ", 3_000_000) + "ET")
	t.Run("stops at its time limit, and reads the next file", func(t *testing.T) {
		r.timeLimit = 100 * time.Millisecond
		wantNoText(t, endless, file.OverLimit)
		r.timeLimit = timeLimit
		wantText(t, good)
	})
	t.Run("does not blame the file when the caller gives up", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := r.Text(ctx, endless, time.Time{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("waits for its turn only so long", func(t *testing.T) {
		r.turn <- struct{}{}
		defer func() { <-r.turn }()
		if _, err := r.Text(t.Context(), good, time.Now()); !errors.Is(err, file.ErrBusy) {
			t.Errorf("got %v", err)
		}
	})
}
