package app

import (
	"context"
	"fmt"
	"strings"

	"trawl/internal/port/secrets"
)

// Secrets reads "env:" secrets from the environment, and the others from the source
// that it returns. It is called only for those, so that a crawl without any needs no AWS settings.
type Secrets func() (secrets.Source, error)

// Get implements secrets.Source.
func (s Secrets) Get(ctx context.Context, name string) (string, error) {
	if strings.HasPrefix(name, "env:") {
		return secrets.Env{}.Get(ctx, name)
	}
	manager, err := s()
	if err != nil {
		return "", fmt.Errorf("read the secret %s: %w", name, err)
	}
	return manager.Get(ctx, name)
}
