package message

import (
	"encoding/json"
	"slices"

	"trawl/internal/state/frontier"
)

// Version 0.1.0 retired a chain's old pages by sending them through fetch and store,
// and its messages may still be in flight. Those entries are dropped on reading:
// their pages stay queued, so the next pop retires them.

// UnmarshalJSON reads a pack without the tasks that only retire a page.
func (p *Pack) UnmarshalJSON(body []byte) error {
	var stored struct {
		Leases []struct {
			frontier.Lease
			Tasks []struct {
				frontier.Task
				Retire bool `json:"retire"`
			} `json:"tasks"`
		} `json:"leases"`
	}
	err := json.Unmarshal(body, &stored)
	p.Leases = make([]frontier.Lease, len(stored.Leases))
	for i, lease := range stored.Leases {
		p.Leases[i] = lease.Lease
		for _, task := range lease.Tasks {
			if !task.Retire {
				p.Leases[i].Tasks = append(p.Leases[i].Tasks, task.Task)
			}
		}
	}
	return err
}

// UnmarshalJSON reads a result without the observations that only retire a page.
func (r *Result) UnmarshalJSON(body []byte) error {
	type plain Result
	err := json.Unmarshal(body, (*plain)(r))
	r.Observations = slices.DeleteFunc(r.Observations, func(o Observation) bool { return o.Reason == frontier.ReasonPassEnded })
	return err
}
