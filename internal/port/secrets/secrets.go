// Package secrets is the port for passwords, keys and proxy addresses.
package secrets

import "context"

// Source resolves "env:NAME" and "secretsmanager:NAME".
type Source interface {
	// Get returns the secret's text. An error names the secret and never holds its value.
	Get(ctx context.Context, name string) (string, error)
}
