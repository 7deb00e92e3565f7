package browser

import (
	"context"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// session takes commands for a page, a frame or a worker.
type session interface {
	Call(ctx context.Context, method string, params, result any) error
}

// child is a worker, or a frame from another site, which runs in a process of
// its own. chromedp has no session for one that is paused at its start, so its
// messages travel inside its parent's.
type child struct {
	parent session
	id     target.SessionID
}

// Call delivers the command, in order, and does not wait for its result.
func (c child) Call(ctx context.Context, method string, params, _ any) error {
	message, err := jsonv2.Marshal(map[string]any{"id": 1, "method": method, "params": params}, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	return c.parent.Call(ctx, "Target.sendMessageToTarget", map[string]any{"sessionId": c.id, "message": string(message)}, nil)
}

// unwrap returns the event inside a child's message, or nil.
func unwrap(wrapped *target.EventReceivedMessageFromTarget) any {
	var message cdproto.Message
	if jsonv2.Unmarshal([]byte(wrapped.Message), &message, chromedp.DefaultUnmarshalOptions) != nil || message.Method == "" {
		return nil
	}
	event, _ := cdproto.UnmarshalMessage(&message, chromedp.DefaultUnmarshalOptions)
	return event
}
