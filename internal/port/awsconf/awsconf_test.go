package awsconf

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/smithy-go"

	"trawl/internal/testing/emulator"
)

func TestLoadSaysWhatIsMissing(t *testing.T) {
	profiles := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(profiles, []byte("[profile helper]\ncredential_process = echo hunter2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const noKeys = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_WEB_IDENTITY_TOKEN_FILE= " +
		"AWS_CONTAINER_CREDENTIALS_FULL_URI= AWS_CONTAINER_CREDENTIALS_RELATIVE_URI= "
	for name, c := range map[string]struct{ env, want string }{
		"nothing":     {"", ""},
		"region":      {"AWS_REGION= AWS_DEFAULT_REGION=", noRegion},
		"credentials": {noKeys, noCredentials},
		"profile":     {noKeys + "AWS_PROFILE=typo", `no AWS profile "typo"`},
		"helper":      {noKeys + "AWS_PROFILE=helper", "credential_process gave no credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, setting := range slices.Concat(emulator.Env("http://"+emulator.FreeAddress(t), "us-east-1"), []string{"AWS_CONFIG_FILE=" + profiles}, strings.Fields(c.env)) {
				key, value, _ := strings.Cut(setting, "=")
				t.Setenv(key, value)
			}
			got := ""
			if _, err := Load(t.Context()); err != nil {
				got = err.Error()
			}
			if (got == "") != (c.want == "") || !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestExplainKeepsTheCauseButNotTheSignedRequest(t *testing.T) {
	cause := &smithy.OperationError{ServiceID: "DynamoDB", OperationName: "Query",
		Err: &smithy.GenericAPIError{Code: "InvalidSignatureException", Message: "x-amz-security-token:hunter2"}}
	err := Explain(Explain(cause))
	if !errors.Is(err, cause) || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "clock") {
		t.Errorf("got %v", err)
	}
	if other := errors.New("other"); Explain(nil) != nil || Explain(other).Error() != "other" {
		t.Error("an error that is not the SDK's was changed")
	}
}
