package awsconf

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/smithy-go"
)

const (
	noRegion      = "no AWS region is set: set AWS_REGION, or choose a profile that has one with AWS_PROFILE"
	noCredentials = "no AWS credentials were found: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws configure`"
	renew         = "renew them (`aws sso login` for single sign-on), or choose others with AWS_PROFILE"
)

// explanation replaces an error's text, and keeps it for errors.Is and errors.As.
type explanation struct {
	text  string
	cause error
}

func (e *explanation) Error() string { return e.text }
func (e *explanation) Unwrap() error { return e.cause }

func explained(cause error, format string, args ...any) error {
	return &explanation{fmt.Sprintf(format, args...), cause}
}

// Explain gives an SDK error a short text that says what to do. It returns nil
// and the errors that it does not know as they are.
func Explain(err error) error {
	_, done := errors.AsType[*explanation](err)
	operation, fromSDK := errors.AsType[*smithy.OperationError](err)
	refusal, refused := errors.AsType[smithy.APIError](err)
	network, unreachable := errors.AsType[*url.Error](err)
	if done || !fromSDK || errors.Is(err, context.Canceled) {
		return err
	}
	service := operation.Service()
	// The SDK has no error types for missing credentials or a missing region, so those are known by their text.
	switch text := err.Error(); {
	case strings.Contains(text, "get identity:"):
		return explainCredentials(err)
	case strings.Contains(text, "Missing Region"):
		return explained(err, noRegion)
	case refused:
		return explainRefusal(err, operation, refusal)
	case unreachable:
		return explained(err, "cannot reach %s at %s (%v): check the network, AWS_REGION and AWS_ENDPOINT_URL",
			service, host(network.URL), innermost(network))
	case errors.Is(err, context.DeadlineExceeded):
		return explained(err, "%s did not answer in time: check the network, AWS_REGION and AWS_ENDPOINT_URL", service)
	default:
		return err
	}
}

func explainRefusal(err error, operation *smithy.OperationError, refusal smithy.APIError) error {
	service, code := operation.Service(), refusal.ErrorCode()
	switch strings.TrimSuffix(code, "Exception") {
	case "ExpiredToken", "TokenRefreshRequired":
		return explained(err, "the AWS credentials have expired: %s", renew)
	case "MissingAuthenticationToken":
		return explained(err, noCredentials)
	case "UnrecognizedClient", "InvalidClientTokenId", "InvalidAccessKeyId", "InvalidToken":
		return explained(err, "%s does not accept these AWS credentials (%s): %s", service, code, renew)
	case "InvalidSignature", "SignatureDoesNotMatch", "RequestTimeTooSkewed", "RequestExpired":
		// AWS's own text quotes the signed request, session token included.
		return explained(err, "%s refused the request's signature (%s): check the secret key and this machine's clock", service, code)
	case "AccessDenied":
		return explained(err, "%s denied %s (%s): grant that action, or choose other credentials with AWS_PROFILE",
			service, operation.Operation(), refusal.ErrorMessage())
	default:
		return explained(err, "%s %s: %s: %s", service, operation.Operation(), code, refusal.ErrorMessage())
	}
}

func explainCredentials(err error) error {
	switch text := err.Error(); {
	case errors.Is(err, context.Canceled):
		return err
	case strings.Contains(text, "no EC2 IMDS role found"):
		return explained(err, noCredentials)
	case strings.Contains(text, "process provider"):
		// The SDK's text can quote the helper's output, keys included.
		return explained(err, "the AWS profile's credential_process gave no credentials: run it by hand to see why")
	default:
		return explained(err, "cannot get AWS credentials (%v): %s", innermost(err), renew)
	}
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func host(address string) string {
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		return u.Host
	}
	return "its endpoint"
}
