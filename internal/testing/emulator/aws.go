package emulator

import (
	"os"
	"os/exec"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

const dummyKey = "testing"

// Dynalite starts an empty DynamoDB emulator whose conditional writes are atomic, and returns its endpoint.
func Dynalite(t T) string {
	t.Helper()
	tool := Tool(t, "dynalite")
	return "http://" + Serve(t, func(port string) *exec.Cmd {
		return exec.Command(tool, "--host", loopback, "--port", port,
			"--createTableMs", "0", "--deleteTableMs", "0", "--updateTableMs", "0")
	})
}

// Moto starts an empty emulator of most AWS services, and returns its endpoint.
// It takes one request at a time, so a long poll of a queue holds up all others.
func Moto(t T) string {
	t.Helper()
	tool := Tool(t, "moto_server")
	return Serialise(t, "http://"+Serve(t, func(port string) *exec.Cmd {
		server := exec.Command(tool, "--host", loopback, "--port", port)
		server.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
		return server
	}))
}

// Config points a client at an emulator, whatever the environment says.
func Config(endpoint, region string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(endpoint),
		Credentials:  credentials.NewStaticCredentialsProvider(dummyKey, dummyKey, ""),
	}
}

// Env points a process at an emulator. Append it to the rest of its environment.
func Env(endpoint, region string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_REGION=" + region,
		"AWS_DEFAULT_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + dummyKey,
		"AWS_SECRET_ACCESS_KEY=" + dummyKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_DEFAULT_PROFILE=",
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
