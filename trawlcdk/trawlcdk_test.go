package trawlcdk_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"trawl/internal/testing/emulator"
)

func TestAppInAnotherModuleConnectsToTheTablesTheIntakeAndTheAlarms(t *testing.T) {
	root, dir := emulator.Root(t), t.TempDir()
	read := func(path ...string) string {
		data, err := os.ReadFile(filepath.Join(path...))
		must(t, err)
		return string(data)
	}
	must(t, os.CopyFS(dir, os.DirFS("testdata/app")))
	must(t, os.Mkdir(filepath.Join(dir, "crawls"), 0o700))
	for name, text := range map[string]string{
		"crawls/news.yaml": "name: news\nseeds: [https://news.example/]\n",
		// With trawl's own requirements and sums, Go needs no network.
		"go.mod": strings.Replace(read(root, "go.mod"), "module trawl", "module example.com/mine", 1) +
			fmt.Sprintf("\nrequire trawl v0.0.0\n\nreplace trawl => %q\n", root),
		"go.sum": read(root, "go.sum"),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	app := exec.CommandContext(t.Context(), "go", "run", ".")
	app.Dir, app.Env = dir, append(os.Environ(), "CDK_OUTDIR=cdk.out", "AWS_EC2_METADATA_DISABLED=true")
	if output, err := app.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	mine := read(dir, "cdk.out", "mine.template.json")
	for _, imported := range []string{"prices-data:ExportsOutputFnGetAttrecords", "prices-us-east-1:ExportsOutputFnGetAttintakequeue", "prices-us-east-1:ExportsOutputRefalarms"} {
		if !strings.Contains(mine, imported) {
			t.Errorf("the app's own stack does not import %s:\n%s", imported, mine)
		}
	}
	if binaries, _ := filepath.Glob(filepath.Join(dir, "cdk.out", "asset.*", "bootstrap")); len(binaries) != 3 {
		t.Errorf("compiled functions: %v", binaries)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
