package record

import "time"

// Placings is what a state file knows of the writes that put findings on tickets: creates, and the comments of links and joins.
type Placings struct {
	// Last is when the latest was sent that it has made, or has heard of from the memo.
	Last time.Time `json:"last,omitzero"`
	// Gap is set from when the state file turns out to be new or restored, until it has searched every destination.
	Gap *Gap `json:"gap,omitempty"`
}

// Gap dates the last such write that another state file may have made.
type Gap struct {
	Sent time.Time `json:"sent"`
	// Listed is from when every tracker's search shows it.
	Listed time.Time `json:"listed"`
	// FoundBy is the platform's time then. A finding that was found later can have no ticket from that state file.
	FoundBy time.Time `json:"found_by"`
}
