package worker

import (
	"context"
	"fmt"

	"trawl/internal/crawl"
	"trawl/internal/ops/consume"
	"trawl/internal/state"
)

// Intake returns the task that reads a crawl's intake topic from this machine.
// It fails at once if one of the topic's secrets is missing, which no retry would mend.
func Intake(ctx context.Context, s *state.State, say func(line string)) (func(context.Context) error, error) {
	sinks, err := Sinks(ctx, s.Crawl, s.Secrets)
	if err != nil {
		return nil, err
	}
	var connection crawl.Output
	s.Crawl.Intake.Into(&connection)
	if err := sinks.Check(ctx, &connection); err != nil {
		return nil, fmt.Errorf("intake: %w", err)
	}
	return consume.New(s, sinks, say).Run, nil
}
