package emulator

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

// RedisPassword is the password in the URL of a Redis.
const RedisPassword = "redis-test-password"

// Redis is a Server that takes commands.
type Redis struct {
	*Server
	client *redis.Client
}

// StartRedis starts an empty Redis that asks for a password. Unless the options
// say otherwise, as in "--appendonly", "yes", it saves only when told to.
func StartRedis(t T, options ...string) *Redis {
	t.Helper()
	program := installed(t, "redis-server")
	logging.Disable()
	dir, r := t.TempDir(), &Redis{}
	r.Server = &Server{
		t: t, crash: os.Kill, ready: r.awaitLoaded,
		command: func(port string) *exec.Cmd {
			usual := []string{"--bind", loopback, "--port", port, "--dir", dir, "--requirepass", RedisPassword, "--save", ""}
			return exec.Command(program, append(usual, options...)...)
		},
	}
	r.Start()
	r.URL = "redis://:" + RedisPassword + "@" + r.Address
	return r
}

func (r *Redis) awaitLoaded() {
	if r.client == nil {
		r.client = redis.NewClient(&redis.Options{Addr: r.Address, Password: RedisPassword, Protocol: 2, ReadTimeout: startLimit})
		r.t.Cleanup(func() { _ = r.client.Close() })
	}
	for deadline := time.Now().Add(startLimit); r.client.Ping(context.Background()).Err() != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("Redis did not become ready in %v", startLimit)
		}
	}
}

// Do sends a command, and returns its answer.
func (r *Redis) Do(command ...any) any {
	r.t.Helper()
	answer, err := r.client.Do(context.Background(), command...).Result()
	if err != nil {
		r.t.Fatalf("%v: %v", command, err)
	}
	return answer
}
