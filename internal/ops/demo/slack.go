package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

// SlackPath is where Alert expects a Slack to be served, beside the shop.
const SlackPath = "/slack"

// Alert returns an output to add to CrawlFile. Two products meet its condition on the second day.
func Alert(baseURL string) []byte {
	return fmt.Appendf(nil, `outputs:
  - {name: team, when: 'geo == "us" && new.price > old.price * 1.035', slack: %q}
`, baseURL+SlackPath)
}

// Slack stands in for an incoming webhook, and keeps what it is sent.
type Slack struct {
	mu       sync.Mutex
	messages []string
}

func (s *Slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, message.Text)
}

// Text returns the messages so far, each starting on a new line.
func (s *Slack) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.messages, "\n")
}
