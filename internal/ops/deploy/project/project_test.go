package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAppIsRunFromWhereverTheArchiveWasUnpacked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `Ann's "new" $HOME`)
	if _, _, err := FindApp(dir); err == nil || !strings.Contains(err.Error(), "release archive") {
		t.Errorf("without the app: %v", err)
	}
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, appName), []byte("#!/bin/sh\necho ran\n"), 0o700))
	command, portable, err := FindApp(dir)
	must(t, err)
	if output, _ := exec.Command("sh", "-c", command).CombinedOutput(); string(output) != "ran\n" || portable {
		t.Errorf("%s printed %q; portable: %t", command, output, portable)
	}
	t.Setenv("PATH", dir)
	if command, portable, _ := FindApp(dir); command != appName || !portable {
		t.Errorf("on PATH the command is %s", command)
	}
}

func TestCreateKeepsWhatTheFolderHas(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("mine\n"), 0o600))
	must(t, Create(dir, appName, Settings{Home: "eu-west-1", AlarmEmail: "ops@example.com"}))
	got, err := Read(dir)
	must(t, err)
	if want := (Settings{Crawls: "crawls", Home: "eu-west-1", AlarmEmail: "ops@example.com"}); got != want {
		t.Errorf("read back %+v", got)
	}
	if ignore, _ := os.ReadFile(filepath.Join(dir, ".gitignore")); string(ignore) != "mine\n" {
		t.Errorf(".gitignore is now %q", ignore)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
