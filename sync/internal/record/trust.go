package record

import "time"

// Trust records whether the platform still shows the findings that the state is about.
type Trust struct {
	// Account is the account that they belong to. OtherAccount is the key's, while that differs.
	Account      string `json:"account,omitempty"`
	OtherAccount string `json:"other_account,omitempty"`
	// CountFrom is the platform's time when a finding went missing. It is zero once others have been looked for.
	CountFrom time.Time `json:"count_from,omitzero"`
	// Question is what a person must answer before anything is written, or nil.
	Question *Trouble `json:"question,omitempty"`
}

// Asks reports whether the open question has a reason.
func (t Trust) Asks(reason string) bool { return t.Question != nil && t.Question.Reason == reason }
