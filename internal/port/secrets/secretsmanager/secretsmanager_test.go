package secretsmanager

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"trawl/internal/testing/emulator"
)

func TestSecretIsFoundByNameOrARNAndKeptFiveMinutes(t *testing.T) {
	endpoint := emulator.Moto(t)
	home, away := New(emulator.Config(endpoint, "us-east-1")).(*source), New(emulator.Config(endpoint, "eu-west-1"))
	now := time.Now()
	home.now = func() time.Time { return now }
	expect := func(want string) {
		t.Helper()
		if got, err := home.Get(t.Context(), "secretsmanager:shop/key"); err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	created, err := home.client.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: aws.String("shop/key"), SecretString: aws.String("old")})
	if err != nil {
		t.Fatal(err)
	}
	expect("old")
	if _, err := home.client.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: created.ARN, SecretString: aws.String("new")}); err != nil {
		t.Fatal(err)
	}
	expect("old")
	now = now.Add(keepFor)
	expect("new")

	if got, err := away.Get(t.Context(), Prefix+*created.ARN); err != nil || got != "new" {
		t.Errorf("by ARN: got %q, %v", got, err)
	}
	if _, err := away.Get(t.Context(), "secretsmanager:shop/key"); err == nil || !strings.Contains(err.Error(), "shop/key: it does not exist in eu-west-1") {
		t.Errorf("by name in another region: got %v", err)
	}
}
