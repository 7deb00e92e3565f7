package fetch

import (
	"context"
	"time"
)

// seats keeps a host's requests in flight within politeness.concurrency when more
// shards share the host than that, so that it can't be divided among them.
type seats struct {
	taken chan struct{}
	// visits counts the batches that use them.
	visits int
}

// shareSeats gives the visit its host's seats, if it needs any, until leave is called.
func (v *visit) shareSeats() (leave func()) {
	limit, host := v.Crawl.Politeness.Concurrency, v.lease.Host
	if v.pacer.among <= limit {
		return func() {}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.hostSeats[host] == nil {
		v.hostSeats[host] = &seats{taken: make(chan struct{}, limit)}
	}
	v.seats = v.hostSeats[host]
	v.seats.visits++
	return func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.seats.visits--; v.seats.visits == 0 {
			delete(v.hostSeats, host)
		}
	}
}

// sit is wait, and also takes a seat. After no error, rise follows the request.
func (v *visit) sit(ctx context.Context, until time.Time) error {
	if err := v.wait(ctx, until); err != nil || v.seats == nil {
		return err
	}
	select {
	case v.seats.taken <- struct{}{}:
		return nil
	default:
	}
	select {
	case v.seats.taken <- struct{}{}:
	case <-time.After(time.Until(until)):
		return errLate
	case <-v.running.Done():
		return context.Cause(v.running)
	}
	// The lane's turn has passed meanwhile.
	err := v.wait(ctx, until)
	if err != nil {
		v.rise()
	}
	return err
}

func (v *visit) rise() {
	if v.seats != nil {
		<-v.seats.taken
	}
}
