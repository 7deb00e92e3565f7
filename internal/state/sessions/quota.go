package sessions

import (
	"context"
	"errors"
	"fmt"

	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

// quota is this region's part of an account's daily requests; zero is no quota.
// Sessions are regional, so the regions that use the pool divide it.
func (s *Session) quota() int {
	using := map[string]bool{}
	for _, shard := range s.store.crawl.Shards {
		if shard.Pool == s.poolName {
			using[shard.Region] = true
		}
	}
	if s.store.region == regions.Local || s.pool.RequestsPerAccount == 0 {
		return s.pool.RequestsPerAccount
	}
	return max(1, s.pool.RequestsPerAccount/len(using))
}

// reserve takes up to n requests from the account's quota, or returns *Unavailable.
func (s *Session) reserve(ctx context.Context, n int) error {
	quota, now := s.quota(), stamp.Now()
	var refusal *Unavailable
	granted := 0
	err := s.updateAccount(ctx, func(a *Account) bool {
		refusal, granted = nil, 0
		if a.Day != now.Day() {
			a.Day, a.Used = now.Day(), 0
		}
		switch {
		case a.Resting() != "":
			refusal = &Unavailable{Reason: a.Reason}
			if a.Failures < maxFailures {
				refusal.Until = a.RestUntil
			}
		case quota > 0 && a.Used >= quota:
			refusal = &Unavailable{Reason: fmt.Sprintf("its quota of %d requests is used until 00:00 UTC", quota), Until: now.Midnight()}
		case quota > 0:
			// Half at most, so that a batch of another geo is not turned away by a reservation.
			granted = min(n, (quota-a.Used+1)/2)
			a.Used += granted
		}
		return granted > 0
	})
	if err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	s.credit, s.creditOn, s.wanted = granted, now.Day(), n
	return nil
}

// Spend counts one request against the account's quota.
func (s *Session) Spend(ctx context.Context) error {
	if s.Account == "" || s.quota() == 0 {
		return nil
	}
	s.quotaTurn <- struct{}{}
	defer func() { <-s.quotaTurn }()
	if s.credit == 0 || s.creditOn != stamp.Now().Day() {
		var unavailable *Unavailable
		if err := s.reserve(ctx, s.wanted); errors.As(err, &unavailable) {
			return ErrQuota
		} else if err != nil {
			return err
		}
	}
	s.credit--
	return nil
}

// Refund undoes a Spend whose request was not sent after all.
func (s *Session) Refund() {
	if s.Account != "" && s.quota() > 0 {
		s.quotaTurn <- struct{}{}
		s.credit++
		<-s.quotaTurn
	}
}
