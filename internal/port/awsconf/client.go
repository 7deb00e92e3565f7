package awsconf

import (
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

const (
	attempts    = 7
	dialTimeout = 3 * time.Second
	// idleTimeout is short because a request on a connection that the other side
	// has dropped fails in a way that leaves its outcome unknown.
	idleTimeout = 4 * time.Second
)

// Tune gives a client explicit retries and a limit on each attempt, in place of
// the SDK's defaults, which change between releases and may wait for ever.
func Tune(cfg aws.Config, attemptTimeout time.Duration) aws.Config {
	cfg.RetryMaxAttempts = 0
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts = attempts
			o.RateLimiter = ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return Backoff(attempt), nil
			})
		})
	}
	if cfg.HTTPClient == nil {
		cfg.HTTPClient = awshttp.NewBuildableClient()
	}
	// Building on the configured client keeps a custom CA bundle.
	if client, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		cfg.HTTPClient = client.WithTimeout(attemptTimeout).
			WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
			WithTransportOptions(func(t *http.Transport) {
				t.MaxIdleConns, t.MaxIdleConnsPerHost, t.IdleConnTimeout = 128, 128, idleTimeout
			}).Freeze()
	}
	return cfg
}

// Backoff is the wait after a number of failed attempts. It doubles up to 1.6 s, with jitter.
func Backoff(failures int) time.Duration {
	half := 12500 * time.Microsecond << min(max(failures, 0), 6)
	return half + rand.N(half)
}
