package redis

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// Position is how far the tables have come. Redis can be flushed, or restart from an old snapshot, and say nothing.
// So every call names the furthest position that its process has seen, and is refused if the server is behind that.
type Position struct {
	// Generation is random. It is empty until the first write, and changes whenever a loss is noticed.
	Generation string `json:"generation"`
	// Writes counts the calls that changed anything.
	Writes int64 `json:"writes"`
}

// Reaches reports whether tables at p hold all that they held at an earlier position.
func (p Position) Reaches(earlier Position) bool {
	return p.Generation == earlier.Generation && p.Writes >= earlier.Writes
}

func (s *Store) positionKey() string { return s.prefix + "position" }

// Seen is the furthest position that this process has seen.
func (s *Store) Seen() Position {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

// Lost reports whether calls fail with remote.ErrLost.
func (s *Store) Lost() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

// Disown makes every later call fail with remote.ErrLost, for a caller that has learnt of a loss elsewhere.
func (s *Store) Disown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lost = true
}

// Look returns where the tables stand, and when a running process last noticed a loss, or zero.
func (s *Store) Look(ctx context.Context) (now Position, lostAt stamp.Time, err error) {
	var stored struct {
		Generation string `redis:"generation"`
		Writes     int64  `redis:"writes"`
		Lost       int64  `redis:"lost"`
	}
	err = s.client.HGetAll(ctx, s.positionKey()).Scan(&stored)
	return Position{Generation: stored.Generation, Writes: stored.Writes}, stamp.Time(stored.Lost), s.explain(ctx, err)
}

// Renew ends a generation that is known to have lost writes, unless another process has done so, and returns the position after it.
func (s *Store) Renew(ctx context.Context, generation string) (Position, error) {
	_, now, err := s.eval(ctx, s.scripts.renew, table.Control, Position{}, []any{generation})
	return now, err
}

// Expect makes later calls fail unless the tables have reached a position.
func (s *Store) Expect(p Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen = p
}

// call runs a script on a table, and returns its own results.
func (s *Store) call(ctx context.Context, script *goredis.Script, name table.Name, args ...any) ([]string, error) {
	if !slices.Contains(table.Names(), name) {
		return nil, fmt.Errorf("there is no table %q", name)
	}
	if s.Lost() {
		return nil, s.lostError()
	}
	results, now, err := s.eval(ctx, script, name, s.Seen(), args)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.seen.Generation {
	case "":
		s.seen = now
	case now.Generation:
		s.seen.Writes = max(s.seen.Writes, now.Writes)
	}
	return results, nil
}

func (s *Store) eval(ctx context.Context, script *goredis.Script, name table.Name, seen Position, args []any) ([]string, Position, error) {
	if err := ctx.Err(); err != nil {
		return nil, Position{}, err
	}
	args = append([]any{seen.Generation, seen.Writes, table.NewID(), int64(stamp.Now())}, args...)
	reply, err := script.Run(ctx, s.client, s.keys(name), args...).StringSlice()
	if hasCode(err, codeLost) {
		s.Disown()
		return nil, Position{}, s.lostError()
	}
	if err != nil {
		return nil, Position{}, s.explain(ctx, err)
	}
	writes, err := strconv.ParseInt(reply[1], 10, 64)
	return reply[2:], Position{Generation: reply[0], Writes: writes}, err
}

func (s *Store) lostError() error {
	return fmt.Errorf("%s %w: it was flushed, or went back to an earlier snapshot", s.config, remote.ErrLost)
}
