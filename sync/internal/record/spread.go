package record

import "github.com/findingsync/findingsync/internal/marker"

// Spread says how many tickets a finding is to have.
type Spread struct {
	// Fanout is the number of its destinations.
	Fanout int `json:"fanout,omitempty"`
	// Trackers is how many trackers they are in. It is zero if they are all in one, or if an earlier release filed the finding.
	Trackers int `json:"trackers,omitempty"`
}

// spreadIn returns the spread that a marker states.
func spreadIn(m marker.Marker) Spread { return Spread{Fanout: m.Fanout, Trackers: m.Trackers} }

// AtLeast returns the spread, raised to another where that is greater.
func (s Spread) AtLeast(other Spread) Spread {
	return Spread{Fanout: max(s.Fanout, other.Fanout), Trackers: max(s.Trackers, other.Trackers)}
}
