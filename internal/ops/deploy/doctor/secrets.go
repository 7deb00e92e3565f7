package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secrettypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/regions"
)

// checkSecrets asks whether each secret exists, and never for its value.
func (e *regionExam) checkSecrets(ctx context.Context) {
	const check = "secret"
	for _, secret := range e.secrets() {
		id, managed := strings.CutPrefix(secret, deploy.ManagedSecret)
		if !managed {
			continue // It is among the faults of the crawl file.
		}
		cfg := e.cfg.Copy()
		if parsed, err := arn.Parse(id); err == nil {
			cfg.Region = parsed.Region
		}
		reply, err := secretsmanager.NewFromConfig(cfg).DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
		switch _, missing := errors.AsType[*secrettypes.ResourceNotFoundException](err); {
		case missing:
			e.found.add(Problem, check, fmt.Sprintf("%s does not exist in %s", id, cfg.Region), fmt.Sprintf(
				"create it there, or copy it from its own region with `aws secretsmanager replicate-secret-to-regions --secret-id %s --add-replica-regions Region=%s`",
				id, cfg.Region))
		case err != nil:
			e.found.unchecked(check, fmt.Errorf("%s: %w", id, err))
		case reply.DeletedDate != nil:
			e.found.add(Problem, check, id+" is scheduled for deletion, and cannot be read",
				fmt.Sprintf("run `aws secretsmanager restore-secret --region %s --secret-id %s`", cfg.Region, id))
		case !hasValue(reply):
			e.found.add(Problem, check, id+" has no value",
				fmt.Sprintf("run `aws secretsmanager put-secret-value --secret-id %s --secret-string file://FILE` in the region that made it", id))
		case hasOwnKey(reply):
			e.found.add(Warning, check, fmt.Sprintf("%s is under the KMS key %s, which the stack does not grant", id, *reply.KmsKeyId),
				"unless it does already, let that key's policy allow kms:Decrypt to the role of fetch, or of deliver for an output's secret")
		case cfg.Region != e.cfg.Region:
			e.found.add(Warning, check, fmt.Sprintf("%s is read from %s, and is lost with that region", id, cfg.Region), "replicate it, and write its name in place of its ARN")
		default:
			e.found.ok(check, "%s exists", id)
		}
	}
}

// secrets lists those that the outputs need, and the shards that may run in this region.
func (e *regionExam) secrets() []string {
	whole := e.subject.Crawl
	here := crawl.Crawl{Browser: whole.Browser, Pools: map[string]crawl.Pool{}}
	for _, shard := range whole.Shards {
		if slices.Contains(regions.Candidates(&shard, e.home), e.cfg.Region) {
			here.Shards, here.Pools[shard.Pool] = append(here.Shards, shard), whole.Pools[shard.Pool]
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(append(crawlfile.Secrets(&here), crawlfile.OutputSecrets(whole)...))))
}

// hasValue reports whether a secret has the version that is read by default.
func hasValue(secret *secretsmanager.DescribeSecretOutput) bool {
	for _, stages := range secret.VersionIdsToStages {
		if slices.Contains(stages, "AWSCURRENT") {
			return true
		}
	}
	return false
}

// hasOwnKey reports whether a secret is under another key than AWS's, which anyone who may read it can use.
func hasOwnKey(secret *secretsmanager.DescribeSecretOutput) bool {
	key := aws.ToString(secret.KmsKeyId)
	return key != "" && !strings.HasSuffix(key, "alias/aws/secretsmanager")
}
