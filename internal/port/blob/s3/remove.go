package s3

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"trawl/internal/port/awsconf"
)

// Remove implements blob.Store.
func (s *Store) Remove(ctx context.Context, folder string, pick func(name string) bool) (int, error) {
	removed, err := s.remove(ctx, folder, pick, s.client.Options().Region)
	if region := bucketRegion(err); region != "" && region != s.client.Options().Region {
		removed, err = s.remove(ctx, folder, pick, region)
	}
	if err != nil {
		return removed, fmt.Errorf("delete from %s: %w", s.Locate(folder), awsconf.Explain(err))
	}
	return removed, nil
}

func (s *Store) remove(ctx context.Context, folder string, pick func(name string) bool, region string) (removed int, _ error) {
	inRegion := func(o *s3.Options) { o.Region = region }
	// A page lists up to 1,000 keys, which is also what one call deletes.
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &folder, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx, inRegion)
		if err != nil {
			return removed, err
		}
		var picked []types.ObjectIdentifier
		for _, object := range page.Contents {
			if pick(strings.TrimPrefix(aws.ToString(object.Key), folder)) {
				picked = append(picked, types.ObjectIdentifier{Key: object.Key})
			}
		}
		if len(picked) == 0 {
			continue
		}
		out, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: &types.Delete{Objects: picked, Quiet: new(true)}}, inRegion)
		if err != nil {
			return removed, err
		}
		removed += len(picked) - len(out.Errors)
		if len(out.Errors) > 0 {
			// The call succeeds although single keys are refused.
			return removed, fmt.Errorf("%s: %s", aws.ToString(out.Errors[0].Key), aws.ToString(out.Errors[0].Message))
		}
	}
	return removed, nil
}
