package redis

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"trawl/internal/port/table/remote"
)

// Safety is what the server's settings mean for the tables.
type Safety struct {
	// Loss says in a sentence what a crash can lose, or that this is unknown.
	Loss string
	// EvictionUnknown is set if the server does not tell whether it evicts keys.
	EvictionUnknown bool
}

// Examine reads the server's settings. It fails if the server may evict the tables, or can't be written.
func (s *Store) Examine(ctx context.Context) (Safety, error) {
	node, err := s.node(ctx)
	if err != nil {
		return Safety{}, s.explain(ctx, err)
	}
	settings := readSettings(ctx, node)
	if settings["role"] == "slave" {
		return Safety{}, fmt.Errorf("%s is a replica: give the primary's address", s.config)
	}
	policy := settings["maxmemory-policy"]
	if policy != "" && policy != "noeviction" && !strings.HasPrefix(policy, "volatile-") {
		return Safety{}, fmt.Errorf("%s may evict trawl's keys without a word, since its maxmemory-policy is %s: set that to noeviction, or use another server", s.config, policy)
	}
	return Safety{Loss: s.config.String() + " " + describeLoss(settings), EvictionUnknown: policy == ""}, ctx.Err()
}

// node is the server that has the tables.
func (s *Store) node(ctx context.Context) (goredis.UniversalClient, error) {
	if cluster, ok := s.client.(*goredis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, s.positionKey())
	}
	return s.client, nil
}

// readSettings returns those that the server tells, by their names in its configuration.
// Hosted servers often refuse CONFIG, and INFO has some of the same.
func readSettings(ctx context.Context, node goredis.UniversalClient) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(node.Info(ctx).Val()) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ":"); name {
		case "role":
			settings[name] = value
		case "maxmemory_policy":
			settings["maxmemory-policy"] = value
		case "aof_enabled":
			settings["appendonly"] = map[string]string{"0": "no", "1": "yes"}[value]
		}
	}
	for _, name := range []string{"maxmemory-policy", "appendonly", "appendfsync", "save"} {
		if value, told := node.ConfigGet(ctx, name).Val()[name]; told {
			settings[name] = value
		}
	}
	return settings
}

func describeLoss(settings map[string]string) string {
	const remedy = "; `appendonly yes` cuts that to about a second"
	save, saveKnown := settings["save"]
	switch logged, sync := settings["appendonly"], settings["appendfsync"]; {
	case logged == "yes" && sync == "always":
		return "syncs each write to its append-only file, so a crash loses nothing"
	case logged == "yes" && sync == "everysec":
		return "syncs its append-only file every second, so a crash of its machine can lose the last second or two"
	case logged == "yes" && sync == "no":
		return "leaves it to the system to sync its append-only file, so a crash of its machine can lose about the last 30 seconds"
	case logged == "yes":
		return "keeps an append-only file, but trawl can't find out how often that is synced, or how much a crash can lose"
	case logged == "no" && saveKnown && save == "":
		return "has no persistence, so a restart loses everything" + remedy
	case logged == "no" && saveKnown:
		return fmt.Sprintf("only saves snapshots, so a crash can lose up to the last %s of writes%s", longestInterval(save), remedy)
	case logged == "no":
		return "keeps no append-only file, and trawl can't find out whether it saves snapshots, so a restart may lose everything"
	default:
		return "does not tell its persistence settings, so trawl can't find out what a crash can lose: perhaps everything"
	}
}

// longestInterval reads the setting save, whose pairs are seconds and a number of changes.
func longestInterval(save string) string {
	longest, words := 0, strings.Fields(save)
	for i := 0; i < len(words); i += 2 {
		seconds, _ := strconv.Atoi(words[i])
		longest = max(longest, seconds)
	}
	if longest < 120 {
		return strconv.Itoa(longest) + " seconds"
	}
	return strconv.Itoa((longest+59)/60) + " minutes"
}

// ClockAhead is how far this machine's clock is ahead of the server's. It is zero if the server does not tell its time.
func (s *Store) ClockAhead(ctx context.Context) (time.Duration, error) {
	sent := time.Now()
	server := s.client.Time(ctx).Val()
	if server.IsZero() {
		return 0, ctx.Err()
	}
	return remote.ClockAhead(server, sent, time.Now()), nil
}
