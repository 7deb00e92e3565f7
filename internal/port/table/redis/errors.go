package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"trawl/internal/port/table/remote"
)

// codeLost is the scripts' own error code.
const codeLost = "TRAWLLOST"

// hasCode reports whether the server refused with one of the codes. Before version 7 it puts
// those of a script's commands in the middle of its own message.
func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[goredis.Error](err)
	return ok && slices.ContainsFunc(strings.Fields(refusal.Error()), func(word string) bool {
		return slices.Contains(codes, strings.TrimPrefix(word, "-"))
	})
}

// explain names the server, the cause and the way out.
func (s *Store) explain(ctx context.Context, err error) error {
	_, refused := errors.AsType[goredis.Error](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case hasCode(err, "OOM"):
		return fmt.Errorf("%s %w: it has reached its maxmemory. Raise that or free some memory, then run again; nothing that was stored is lost", s.config, remote.ErrFull)
	case hasCode(err, "MISCONF"):
		return fmt.Errorf("%s %w, or can't write to its disk for another reason, and so refuses writes: see its log, then run again", s.config, remote.ErrFull)
	case hasCode(err, "NOAUTH", "WRONGPASS"):
		return fmt.Errorf("%s refused the login: check the user and password, as in redis://USER:PASSWORD@HOST", s.config)
	case hasCode(err, "NOPERM"):
		return fmt.Errorf("%s: %w: this user needs to run scripts, and to read and write the keys trawl:*", s.config, err)
	case !refused, goredis.IsMaxClientsError(err), hasCode(err, "LOADING", "BUSY", "READONLY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN", "NOREPLICAS"):
		if cluster, ok := s.client.(*goredis.ClusterClient); ok {
			// Another node may have taken over.
			cluster.ReloadState(ctx)
		}
		return fmt.Errorf("%s %w (%s)", s.config, remote.ErrUnreachable, cause(err))
	default:
		return fmt.Errorf("%s: %w", s.config, err)
	}
}

// explainRefusal is explain for the first call, when the address itself may be wrong.
func (s *Store) explainRefusal(ctx context.Context, err error) error {
	if _, refused := errors.AsType[goredis.Error](err); refused || ctx.Err() != nil {
		return s.explain(ctx, err)
	}
	return fmt.Errorf("cannot reach %s (%s): check the host and port, that the server is running, and whether it wants redis:// or rediss://", s.config, cause(err))
}

// cause leaves out the addresses that a network error repeats.
func cause(err error) string {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err.Error()
	}
	return err.Error()
}
