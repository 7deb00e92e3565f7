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

// tearDown runs the manual's script with commands that only log themselves, and returns them.
// left is what CloudFormation says of the data stack after the destroy.
func tearDown(t *testing.T, left string) (calls []string, err error) {
	manual, err := os.ReadFile(filepath.Join(emulator.Root(t), "docs", "deploy.md"))
	must(t, err)
	_, section, _ := strings.Cut(string(manual), "## Tearing down")
	_, script, _ := strings.Cut(section, "```bash\n")
	script, _, _ = strings.Cut(script, "```")
	const standIns = `
cdk() { echo "$*" >&2; }
aws() {
  echo "$*" >&2
  case "$*" in
    *OutputKey*) echo "bucket-$4" ;;
    *describe-stacks*) echo "$LEFT" ;;
  esac
}
`
	bash := exec.Command("bash", "-c", standIns+script)
	bash.Env = append(cleanEnv(), "LEFT="+left)
	output, err := bash.CombinedOutput()
	return strings.Split(strings.TrimSpace(string(output)), "\n"), err
}

// The CDK may have destroyed another deployment than the one that the script names, or none.
func TestManualsTearDownKeepsTheDataOfAStackThatStillExists(t *testing.T) {
	calls, err := tearDown(t, "trawl-data")
	deletes := func(call string) bool { return strings.HasPrefix(call, "dynamodb ") || strings.HasPrefix(call, "s3 ") }
	if err == nil || slices.ContainsFunc(calls, deletes) {
		t.Errorf("it ended with %v after %q", err, calls)
	}
}

// No emulator models a table that is busy, so this checks the order of the commands.
func TestManualsTearDownWaitsForEachStep(t *testing.T) {
	calls, err := tearDown(t, "")
	must(t, err)
	destroyed, deletedIn := slices.Index(calls, "destroy --all"), map[string]string{}
	for i, call := range calls {
		if strings.Contains(call, "OutputKey") && i > destroyed {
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
		t.Errorf("not all is deleted, with the home last: %q", calls)
	}
}
