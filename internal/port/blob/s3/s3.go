// Package s3 keeps blobs in an S3 bucket.
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob"
)

const (
	scheme         = "s3://"
	attemptTimeout = time.Minute
	callTimeout    = 2 * time.Minute
)

// Store implements blob.Store.
type Store struct {
	client *s3.Client
	bucket string
}

// New returns a store that writes to the bucket, and reads from any.
func New(cfg aws.Config, bucket string) *Store {
	return &Store{bucket: bucket, client: s3.NewFromConfig(awsconf.Tune(cfg, attemptTimeout), func(o *s3.Options) {
		// An emulator has no host name for each bucket.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
	})}
}

// Put implements blob.Store.
func (s *Store) Put(ctx context.Context, key string, data []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	location := s.Locate(key)
	in := &s3.PutObjectInput{Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(data)}
	_, err := s.client.PutObject(ctx, in)
	if region := bucketRegion(err); region != "" && region != s.client.Options().Region {
		in.Body = bytes.NewReader(data)
		_, err = s.client.PutObject(ctx, in, func(o *s3.Options) { o.Region = region })
	}
	if err != nil {
		return "", fmt.Errorf("write %s: %w", location, awsconf.Explain(err))
	}
	return location, nil
}

// Locate implements blob.Store.
func (s *Store) Locate(key string) string { return scheme + s.bucket + "/" + key }

// Address implements blob.Store.
func (s *Store) Address(location string) string { return location }

// Get implements blob.Store. A range that passes the end is cut short there.
func (s *Store) Get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	data, err := s.get(ctx, location, offset, length)
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch refusal.ErrorCode() {
		case "NoSuchKey":
			err = blob.ErrNotFound
		case "InvalidRange":
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", location, awsconf.Explain(err))
	}
	return data, nil
}

func (s *Store) get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	path, ok := strings.CutPrefix(location, scheme)
	bucket, key, _ := strings.Cut(path, "/")
	if !ok || bucket == "" || key == "" {
		return nil, errors.New("it is not of the form s3://bucket/key")
	}
	in := &s3.GetObjectInput{Bucket: &bucket, Key: &key}
	switch {
	case offset < 0:
		return nil, fmt.Errorf("offset %d is negative", offset)
	case length >= 0:
		// HTTP has no empty range.
		in.Range = aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1))
	case offset > 0:
		in.Range = aws.String(fmt.Sprintf("bytes=%d-", offset))
	}
	out, err := s.client.GetObject(ctx, in)
	if region := bucketRegion(err); region != "" && region != s.client.Options().Region {
		out, err = s.client.GetObject(ctx, in, func(o *s3.Options) { o.Region = region })
	}
	if err != nil {
		return nil, err
	}
	defer out.Body.Close()
	if length == 0 {
		return nil, nil
	}
	return io.ReadAll(out.Body)
}

// bucketRegion is where S3 says that the bucket is, when asked in the wrong region.
// After a failover, archives lie in the bucket of the shard's former owner, and an output's bucket may be anywhere.
func bucketRegion(err error) string {
	if response, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && response.Response != nil && response.Response.Response != nil {
		return response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}
