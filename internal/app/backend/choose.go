package backend

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/table/redis"
)

// DefaultFolder holds the local state unless --state names another place.
const DefaultFolder = ".trawl"

// Choice is the flags that say where a crawl is kept.
type Choice struct {
	// State is a folder, a server's address, or "env:NAME" for either.
	State string
	// Frontier is the address of a Redis for the queue and the sessions, or "env:NAME". Empty leaves them in the state.
	Frontier string
	// Files is the folder or the place in S3 for archives and files. Empty is where the state last had them.
	Files      string
	AWS        bool
	Deployment deploy.Deployment
	// Target is set for the place that `trawl copy` writes to, whose flags have other names.
	Target bool
	// Say takes what the user should know about the place. It is called from many goroutines.
	Say func(line string)
}

// flagError names the flag that is at fault.
func (c Choice) flagError(name string, err error) error {
	if c.Target {
		name = strings.TrimSuffix("to-"+name, "-state")
	}
	return fmt.Errorf("--%s: %w", name, err)
}

// Choose returns the backend that the flags name. It connects to nothing, and its errors hold no password.
func Choose(choice Choice) (Backend, error) {
	address, err := resolve(choice.State)
	if err != nil {
		return nil, choice.flagError("state", err)
	}
	kind, err := kindOf(address)
	if err != nil {
		return nil, choice.flagError("state", err)
	}
	if choice.AWS {
		if kind != kindFolder || choice.Frontier != "" || choice.Files != "" {
			return nil, errors.New("a deployment keeps everything in its own tables and buckets, so --aws does not go with a server's address, --frontier or --files")
		}
		return dynamoDB{deployment: choice.Deployment, folder: address}, nil
	}
	beside, err := chooseBeside(choice)
	if err != nil {
		return nil, err
	}
	s := server{beside: beside, flag: Shown(choice.State)}
	switch kind {
	case kindFolder:
		return local{folder: address, beside: beside}, nil
	case kindPostgres:
		s.dialer, err = newPostgresDialer(address)
	case kindRedis:
		s.dialer, err = newRedisDialer(address, choice.Target)
	}
	if err != nil {
		return nil, choice.flagError("state", err)
	}
	return s, nil
}

func chooseBeside(choice Choice) (b beside, err error) {
	b.say = choice.Say
	if choice.Files != "" {
		var place string
		place, err = resolve(choice.Files)
		if err == nil {
			b.files, err = parseFiles(place)
		}
		if err != nil {
			return b, choice.flagError("files", err)
		}
	}
	if choice.Frontier == "" {
		return b, nil
	}
	address, err := resolve(choice.Frontier)
	if err != nil {
		return b, choice.flagError("frontier", err)
	}
	if kind, _ := kindOf(address); kind != kindRedis {
		return b, choice.flagError("frontier", errors.New("it takes the address of a Redis: redis://HOST:PORT, rediss://HOST:PORT or env:NAME"))
	}
	b.frontier, err = redis.Parse(address)
	if err != nil {
		return b, choice.flagError("frontier", err)
	}
	b.flags = []string{"--frontier", Shown(choice.Frontier)}
	return b, nil
}

// resolve returns the value of "env:NAME", and anything else as it is.
func resolve(flag string) (string, error) {
	name, indirect := strings.CutPrefix(flag, "env:")
	if !indirect {
		return flag, nil
	}
	if name == "" || strings.ContainsAny(name, ":/@= ") {
		return "", errors.New("env: takes the name of an environment variable, as in env:DATABASE_URL, with no $")
	}
	value := strings.TrimSpace(os.Getenv(name))
	// Docker's --env-file keeps the quotes that a shell would drop.
	if len(value) > 1 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	}
	if value == "" {
		return "", fmt.Errorf("the environment variable %s is not set, or is empty: export it and run again", name)
	}
	// Taken for a folder, an address without its scheme would show its password in every message.
	if kind, _ := kindOf(value); kind == kindFolder && strings.Contains(value, "@") {
		return "", fmt.Errorf("the environment variable %s: %w", name, errNoKind)
	}
	return value, nil
}

// kind is what sort of place an address names.
type kind int

const (
	kindFolder kind = iota
	kindPostgres
	kindRedis
)

var errNoKind = errors.New("it is not a folder, or an address that starts with postgres://, redis:// or rediss://")

func kindOf(address string) (kind, error) {
	scheme, rest, hasColon := strings.Cut(address, ":")
	var named kind
	switch scheme {
	case "postgres", "postgresql":
		named = kindPostgres
	case "redis", "rediss":
		named = kindRedis
	}
	switch {
	case named != kindFolder && strings.HasPrefix(rest, "//"):
		return named, nil
	case named != kindFolder && hasColon, strings.Contains(address, "://"):
		return kindFolder, errNoKind
	case isKeywords(address):
		return kindPostgres, nil
	case bareAddress.MatchString(address):
		if _, err := os.Stat(address); err != nil {
			return kindFolder, errNoKind
		}
	}
	return kindFolder, nil
}

// bareAddress matches HOST:PORT, perhaps with options after a comma, and USER:PASSWORD@HOST. Taken for a
// new folder, it would give each worker a crawl of its own, and show its password in every message.
var bareAddress = regexp.MustCompile(`^([a-zA-Z][\w.-]*|\d+(\.\d+){3}|\[[\da-fA-F:]+\]):\d{4,5}($|[/,?])|^[^/\\]*:[^/\\]*@`)

// isKeywords recognises PostgreSQL's other form of address, such as "host=db user=trawl".
func isKeywords(address string) bool {
	for _, keyword := range []string{"host=", "dbname=", "password=", "service="} {
		if strings.Contains(" "+address, " "+keyword) {
			return true
		}
	}
	return false
}

// Shown spells an address for a message, without its password. Any other text stays as it is.
func Shown(flag string) string {
	const unshown = "ADDRESS"
	if isKeywords(flag) {
		return unshown
	}
	if !strings.Contains(flag, "://") {
		return flag
	}
	u, err := url.Parse(flag)
	if err != nil {
		return unshown
	}
	// A name without a password may be the password itself.
	if _, hasPassword := u.User.Password(); hasPassword && u.User.Username() != "" {
		u.User = url.User(u.User.Username())
	} else if strings.HasPrefix(u.Scheme, "redis") {
		u.User = nil
	}
	options := u.Query()
	options.Del("password")
	options.Del("sslpassword")
	u.RawQuery = options.Encode()
	return u.String()
}
