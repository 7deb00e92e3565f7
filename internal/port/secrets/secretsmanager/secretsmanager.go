// Package secretsmanager reads secrets from AWS Secrets Manager.
package secretsmanager

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"trawl/internal/port/awsconf"
	"trawl/internal/port/secrets"
)

// Prefix starts the references that this source resolves.
const Prefix = "secretsmanager:"

const (
	// keepFor is how long a rotated secret may take to be noticed.
	keepFor        = 5 * time.Minute
	attemptTimeout = 5 * time.Second
	callTimeout    = 20 * time.Second
)

type source struct {
	client *secretsmanager.Client
	region string
	now    func() time.Time
	// cache holds an *entry for each secret's ID.
	cache sync.Map
}

type entry struct {
	// mu is held during a read, so that workers that start together share one.
	mu      sync.Mutex
	value   string
	expires time.Time
}

// New resolves "secretsmanager:NAME" in the configured region, and
// "secretsmanager:ARN" in the ARN's. It keeps each value for five minutes.
func New(cfg aws.Config) secrets.Source {
	return &source{client: secretsmanager.NewFromConfig(awsconf.Tune(cfg, attemptTimeout)), region: cfg.Region, now: time.Now}
}

func (s *source) Get(ctx context.Context, reference string) (string, error) {
	id, ok := strings.CutPrefix(reference, Prefix)
	if !ok || id == "" {
		// The text is left out: it may be the secret itself, written in the wrong place.
		return "", errors.New("a secret from Secrets Manager is written secretsmanager:NAME")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cached, _ := s.cache.LoadOrStore(id, &entry{})
	e := cached.(*entry)
	e.mu.Lock()
	defer e.mu.Unlock()
	if !s.now().Before(e.expires) {
		value, err := s.read(ctx, id)
		if err != nil {
			return "", fmt.Errorf("secret %s: %w", reference, err)
		}
		e.value, e.expires = value, s.now().Add(keepFor)
	}
	return e.value, nil
}

func (s *source) read(ctx context.Context, id string) (string, error) {
	region := s.region
	if parsed, err := arn.Parse(id); err == nil {
		region = parsed.Region
	}
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id},
		func(o *secretsmanager.Options) { o.Region = region })
	var missing *types.ResourceNotFoundException
	switch {
	case errors.As(err, &missing):
		return "", fmt.Errorf("it does not exist in %s: create it there, or replicate it to that region", region)
	case err != nil:
		return "", awsconf.Explain(err)
	case out.SecretString != nil:
		return *out.SecretString, nil
	default:
		return string(out.SecretBinary), nil
	}
}
