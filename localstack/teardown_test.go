package localstack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
)

// No emulator models a table that is busy, so this runs the manual's script with commands that
// only log themselves, and checks their order.
func TestManualsTearDownWaitsForEachStep(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(emulator.Root(t), "docs", "deploy.md"))
	must(t, err)
	_, section, _ := strings.Cut(string(manual), "## Tearing down")
	_, script, _ := strings.Cut(section, "```bash\n")
	script, _, _ = strings.Cut(script, "```")
	const standIns = `aws() { echo "$*" >&2; if [ "$2" = describe-stacks ]; then echo "bucket-$4"; fi; }; cdk() { echo "$*" >&2; }` + "\n"
	output, err := exec.Command("bash", "-c", standIns+script).CombinedOutput()
	must(t, err)
	calls := strings.Split(strings.TrimSpace(string(output)), "\n")

	destroyed, deletedIn := slices.Index(calls, "destroy --all"), map[string]string{}
	for i, call := range calls {
		if strings.Contains(call, "describe-stacks") && i > destroyed {
			t.Errorf("%s reads a stack that is gone", call)
		}
		if target, deletes := strings.CutPrefix(call, "dynamodb delete-table "); deletes {
			if calls[i-1] != "dynamodb wait table-exists "+target || calls[i+1] != "dynamodb wait table-not-exists "+target {
				t.Errorf("%s does not stand between its waits", call)
			}
			words := strings.Fields(target)
			deletedIn[words[3]] += " " + words[1]
		}
	}
	if len(deletedIn) != 4 || deletedIn["trawl-records"] != " eu-central-1 us-west-2 us-east-1" || !slices.Contains(calls, "s3 rb --force s3://bucket-us-west-2") {
		t.Errorf("not all is deleted, with the home last:\n%s", output)
	}
}
