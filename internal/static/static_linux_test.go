package static

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

func TestPlainBuildIsStaticAndStillLooksNamesUp(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "lookup")
	if out, err := exec.Command("go", "build", "-o", binary, "./testdata/lookup").CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("the build failed or warned: %v\n%s", err, out)
	}
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the binary needs a dynamic loader")
	}
	if out, err := exec.Command(binary).CombinedOutput(); err != nil || string(out) != strconv.Itoa(os.Getuid()) {
		t.Errorf("the binary printed %q: %v", out, err)
	}
}
