// Package s3 reads and writes objects in S3 and stores like it, with the standard
// AWS_* settings of this process. Credentials never leave it: what travels to
// other nodes is an Object, which says only where and which version.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	scheme  = "s3://"
	retries = 5
)

// IsURL reports whether name is in S3.
func IsURL(name string) bool { return strings.HasPrefix(name, scheme) }

// Service says where the buckets are. Its zero value is Amazon's.
type Service struct{ Endpoint, Region string }

func configured() Service {
	return Service{
		Endpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		Region:   cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	}
}

var clients sync.Map // Service → func() (*minio.Core, error)

func (s Service) client() (*minio.Core, error) {
	open, _ := clients.LoadOrStore(s, sync.OnceValues(s.open))
	return open.(func() (*minio.Core, error))()
}

func (s Service) open() (*minio.Core, error) {
	endpoint, err := url.Parse(cmp.Or(s.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("AWS_ENDPOINT_URL must be a URL such as https://host:9000")
	}
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// Only Amazon's own machines have a role to ask for.
	if s.Endpoint == "" && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, &credentials.IAM{})
	}
	return minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: endpoint.Scheme == "https", Region: s.Region, MaxRetries: retries,
	})
}

// place is a bucket and a key, or the prefix of a folder without its slash.
type place struct {
	*minio.Core
	service     Service
	bucket, key string
}

func (s Service) at(name string) (place, error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(name, scheme), "/")
	client, err := s.client()
	if err == nil && bucket == "" {
		err = errors.New("a bucket's name must follow s3://")
	}
	// Some stores tidy such a key into another, which the checks of a target would miss.
	if key = strings.TrimSuffix(key, "/"); err == nil && key != "" && slices.ContainsFunc(strings.Split(key, "/"), func(part string) bool { return strings.Trim(part, ".") == "" && len(part) < 3 }) {
		err = errors.New(`a key cannot have an empty part, "." or ".."`)
	}
	if err != nil {
		return place{}, fmt.Errorf("%s: %w", name, err)
	}
	return place{client, s, bucket, key}, nil
}

func (p place) url(key string) string { return scheme + p.bucket + "/" + key }

func (p place) folder() string {
	if p.key == "" {
		return ""
	}
	return p.key + "/"
}

// ErrChanged says that an object is no longer the version that was named.
var ErrChanged = errors.New("it changed while the job was reading it")

// explain names the cause of a failed request, and the next step.
func (p place) explain(err error) error {
	response := minio.ToErrorResponse(err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case response.Code == "NoSuchBucket":
		err = fmt.Errorf("the bucket %q does not exist; create it, or check its name and AWS_ENDPOINT_URL", p.bucket)
	case response.StatusCode == http.StatusPreconditionFailed:
		err = ErrChanged
	case response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized:
		err = fmt.Errorf("access was refused (%s); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", response.Code)
	case unreachable:
		// The request's own URL is left out, since it can hold a token.
		err = fmt.Errorf("cannot reach %s: %w; check AWS_ENDPOINT_URL", p.EndpointURL().Host, errors.Unwrap(err))
	}
	return fmt.Errorf("%s: %w", p.url(p.key), err)
}
