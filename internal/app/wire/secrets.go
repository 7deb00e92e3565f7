package wire

import (
	"context"
	"fmt"
	"strings"

	"trawl/internal/port/secrets"
)

// Secrets reads "env:" secrets from the environment, and the others from the
// source that Manager returns, which is asked only if there are any.
type Secrets struct {
	Manager func() (secrets.Source, error)
}

// Get implements secrets.Source.
func (s Secrets) Get(ctx context.Context, name string) (string, error) {
	if strings.HasPrefix(name, "env:") {
		return secrets.Env{}.Get(ctx, name)
	}
	manager, err := s.Manager()
	if err != nil {
		return "", fmt.Errorf("read the secret %s: %w", name, err)
	}
	return manager.Get(ctx, name)
}
