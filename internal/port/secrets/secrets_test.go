package secrets

import (
	"strings"
	"testing"
)

func TestGetReadsAVariableOrSaysWhichIsMissing(t *testing.T) {
	t.Setenv("TRAWL_TEST_KEY", "hunter2")
	if got, err := (Env{}).Get(t.Context(), "env:TRAWL_TEST_KEY"); err != nil || got != "hunter2" {
		t.Errorf("got %q, %v", got, err)
	}
	for reference, want := range map[string]string{"env:TRAWL_TEST_UNSET": "TRAWL_TEST_UNSET is not set", "hunter2": "env:NAME"} {
		if _, err := (Env{}).Get(t.Context(), reference); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", reference, err)
		}
	}
}
