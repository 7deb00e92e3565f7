package stacks

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"trawl/internal/ops/deploy/project"
)

// binarySource writes a function's binary to a file.
type binarySource func(ctx context.Context, function, arch, file string) error

// chooseBinaries takes the functions from the release archive that this program came in, or else compiles them.
func chooseBinaries() binarySource {
	archive, err := project.ArchiveDir()
	built := filepath.Join(archive, "functions")
	// A checkout has a functions/ too, but with no folder for an architecture.
	if err != nil || !exists(filepath.Join(built, "arm64")) && !exists(filepath.Join(built, "amd64")) {
		return compile
	}
	return func(_ context.Context, function, arch, file string) error {
		binary, err := os.ReadFile(filepath.Join(built, arch, function))
		if err != nil {
			return fmt.Errorf("the release archive is incomplete: %w; unpack it again", err)
		}
		return os.WriteFile(file, binary, 0o755)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// compile builds a function without Docker. Its flags make the binary depend on the source
// alone, so that a function is uploaded again only when it has changed.
func compile(ctx context.Context, function, arch, file string) error {
	// The build runs in trawl's own module, as an app that imports it lacks the functions' dependencies.
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "trawl").Output()
	if err != nil {
		return fmt.Errorf("find trawl's source with `go list -m trawl`: %w; "+
			"run the CDK in a Go module that has it, or keep trawl-cdk beside its archive's functions/", err)
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-tags", "lambda.norpc",
		"-ldflags", "-s -w -buildid=", "-o", file, "trawl/functions/"+function)
	cmd.Dir = strings.TrimSpace(string(module))
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compile functions/%s: %w\n%s", function, err, output)
	}
	return nil
}
