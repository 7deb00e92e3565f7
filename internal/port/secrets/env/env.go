// Package env reads secrets from the process's environment.
package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"trawl/internal/port/secrets"
)

// Prefix starts the references that this source resolves.
const Prefix = "env:"

type source struct{}

// New resolves "env:NAME".
func New() secrets.Source { return source{} }

func (source) Get(_ context.Context, reference string) (string, error) {
	name, ok := strings.CutPrefix(reference, Prefix)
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
