// Package queue is the port between two stages.
package queue

import "context"

// Sender delivers a message at least once, in any order.
type Sender interface {
	// Send returns once the message is safe. The body is JSON of any size.
	Send(ctx context.Context, body []byte) error
}
