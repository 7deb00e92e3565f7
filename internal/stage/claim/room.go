package claim

import "trawl/internal/port/stamp"

// inFlight holds the IDs of this holder's messages that the index shows, and whether their hosts are ailing.
type inFlight map[string]bool

func (messages inFlight) ailing() (n int) {
	for _, ailing := range messages {
		if ailing {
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
			busy[id] = sent.ailing
		}
	}
	return s.Slots - len(busy), max(1, s.Slots/2) - busy.ailing()
}
