package claim

import "trawl/internal/port/stamp"

// inFlight holds this holder's messages that the index shows, by their IDs.
type inFlight map[string]flight

// flight is one message, as far as its leases have not been stored.
type flight struct {
	ailing bool
	load   load
	// ends is when its last request should go. It is zero unless it has a long lease, which others may wait for.
	ends stamp.Time
}

func (messages inFlight) ailing() (n int) {
	for _, message := range messages {
		if message.ailing {
			n++
		}
	}
	return n
}

// sentMessage is a message that the index may not show until a time.
type sentMessage struct {
	until  stamp.Time
	ailing bool
}

// room is how many more messages fetch can take, and how many of those may be for ailing hosts.
func (s *Stage) room(busy inFlight) (all, ailing int) {
	now := stamp.Now()
	for id, sent := range s.sent {
		if _, shown := busy[id]; shown || now >= sent.until {
			delete(s.sent, id)
		} else {
			busy[id] = flight{ailing: sent.ailing}
		}
	}
	return s.Slots - len(busy), max(1, s.Slots/2) - busy.ailing()
}
