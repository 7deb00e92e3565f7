package export

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAnExportClearsWhatKilledOnesLeftAndSparesLiveOnes(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{".trawl-" + rand.Text() + ".partial", ".trawl-" + rand.Text() + ".partial", ".trawl-notes.partial"} {
		if err := os.WriteFile(name, []byte("half"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeText := func(w io.Writer) error {
		_, err := io.WriteString(w, "whole")
		return err
	}
	err := ToFile("slow.csv", func(w io.Writer) error {
		// A second export runs from start to end while the first is under way.
		if err := ToFile("quick.csv", writeText); err != nil {
			return err
		}
		return writeText(w)
	})
	if err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob("*")
	if want := []string{".trawl-notes.partial", "quick.csv", "slow.csv"}; !slices.Equal(left, want) {
		t.Errorf("the folder holds %q, want %q", left, want)
	}
}
