// Package project lays out the folder that a user deploys from, and reads its cdk.json.
package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"trawl/internal/ops/deploy"
	"trawl/internal/web/charset"
)

// File is the CDK's settings file, whose context holds trawl's settings.
const File = "cdk.json"

// appName is the CDK app, which a release archive has beside trawl.
const appName = "trawl-cdk"

// Settings is the part of the context that commands need. Zero is not given.
type Settings struct {
	Crawls           string            `json:"crawls,omitempty"`
	Deployment       deploy.Deployment `json:"deployment,omitempty"`
	Home             string            `json:"home,omitempty"`
	AlarmEmail       string            `json:"alarmEmail,omitempty"`
	FetchConcurrency json.Number       `json:"fetchConcurrency,omitempty"`
	StoreConcurrency json.Number       `json:"storeConcurrency,omitempty"`
}

type cdkFile struct {
	App              string   `json:"app"`
	VersionReporting bool     `json:"versionReporting"`
	Context          Settings `json:"context"`
}

// Read returns the settings in a folder, which are all zero if it has no cdk.json.
func Read(dir string) (Settings, error) {
	path := filepath.Join(dir, File)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, nil
	}
	var text string
	if err == nil {
		text, _, err = charset.File(data)
	}
	var file cdkFile
	if err == nil {
		err = json.Unmarshal([]byte(text), &file)
	}
	if err != nil {
		return Settings{}, fmt.Errorf("read %s: %w", path, err)
	}
	return file.Context, nil
}

const crawlsReadme = "`cdk deploy --all` deploys every `.yaml` and `.yml` file in this folder. Subfolders are not searched, so\n" +
	"seed lists can live in them. `trawl init URL -o crawls/NAME.yaml` writes a first crawl file.\n"

// Create writes cdk.json, replacing any, and adds crawls/ and .gitignore unless they exist.
func Create(dir, app string, settings Settings) error {
	settings.Crawls = "crawls"
	if err := os.MkdirAll(filepath.Join(dir, settings.Crawls), 0o755); err != nil {
		return err
	}
	for name, text := range map[string]string{
		filepath.Join(settings.Crawls, "README.md"): crawlsReadme,
		".gitignore": "/cdk.out/\n/cdk.context.json\n/.trawl/\n",
	} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	data, err := json.MarshalIndent(cdkFile{App: app, Context: settings}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, File), append(data, '\n'), 0o644)
}

// ArchiveDir is the folder of the running program, which is that of an unpacked release archive if it came in one.
func ArchiveDir() (string, error) {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	return filepath.Dir(program), err
}

// FindApp returns the shell command that runs the CDK app in an archive's folder. It is the bare
// name if PATH leads there, so that cdk.json works on colleagues' machines and after an upgrade.
func FindApp(archiveDir string) (command string, portable bool, err error) {
	path, err := exec.LookPath(filepath.Join(archiveDir, appName))
	if err != nil {
		return "", false, fmt.Errorf("there is no %s beside trawl in %s; run the trawl of an unpacked release archive, which `make dist` builds",
			appName, archiveDir)
	}
	if onPath, err := exec.LookPath(appName); err == nil && sameFile(path, onPath) {
		return appName, true, nil
	}
	if runtime.GOOS != "windows" {
		path = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`").Replace(path)
	}
	return `"` + path + `"`, false, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
