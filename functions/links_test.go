package functions

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Whatever a function links, it loads at each cold start.
func TestOnlyFetchLinksTheExtractorAndTheWebClients(t *testing.T) {
	for _, function := range []string{"claim", "fetch", "store"} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./"+function).CombinedOutput()
		if err != nil {
			t.Fatalf("go list: %v\n%s", err, out)
		}
		linked := strings.Fields(string(out))
		for _, heavy := range []string{"extract", "extract/tree", "web/download", "web/browser", "extract/pdf"} {
			if got := slices.Contains(linked, "trawl/internal/"+heavy); got != (function == "fetch") {
				t.Errorf("%s links %s: %t", function, heavy, got)
			}
		}
	}
}

func TestDeliverLinksNoPDFReader(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./deliver").CombinedOutput()
	if err != nil || strings.Contains(string(out), "wazero") {
		t.Errorf("go list: %v\n%s", err, out)
	}
}

func TestClaimAndStoreLinkNoExpressionsAndNoReceivers(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./claim", "./store").CombinedOutput()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, library := range []string{"expr-lang", "franz-go", "parquet-go"} {
		if strings.Contains(string(out), library) {
			t.Errorf("claim or store links %s", library)
		}
	}
}
