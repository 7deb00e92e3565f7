// Package awsconf finds the user's AWS settings, and puts AWS's errors into plain words.
package awsconf

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"
)

// credentialsTimeout leaves time for a credential helper that asks its user.
const credentialsTimeout = time.Minute

// Load reads the usual settings, and checks that they give a region and credentials.
func Load(ctx context.Context) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithLogger(logging.Nop{}),
		// The instance role is tried last. Away from EC2, retrying it only delays the error.
		config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) {
			o.Client = imds.New(imds.Options{Retryer: aws.NopRetryer{}})
		}))
	switch profile, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); {
	case missing:
		return cfg, explained(err, "there is no AWS profile %q: correct AWS_PROFILE, or create it with `aws configure`", profile.Profile)
	case err != nil:
		return cfg, fmt.Errorf("read the AWS settings (AWS_* variables and ~/.aws/config): %w", err)
	case cfg.Region == "":
		return cfg, errors.New(noRegion)
	}
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return cfg, explainCredentials(err)
	}
	return cfg, nil
}
