// Package secrets is the port for passwords, keys and proxy addresses.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// Source resolves "env:NAME" and "secretsmanager:NAME".
type Source interface {
	// Get returns the secret's text. An error names the secret and never holds its value.
	Get(ctx context.Context, name string) (string, error)
}

// Env is the Source of "env:NAME": the process's environment.
type Env struct{}

// Get implements Source.
func (Env) Get(_ context.Context, reference string) (string, error) {
	name, ok := strings.CutPrefix(reference, "env:")
	if !ok || name == "" {
		// The text is left out: it may be the secret itself, written in the wrong place.
		return "", errors.New("a secret from the environment is written env:NAME")
	}
	value := os.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("secret %s: the environment variable %s is not set, or is empty: export it and run again", reference, name)
	}
	return value, nil
}
