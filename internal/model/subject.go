package model

// Subject is a finding with its session and project: what a route matches on, and
// what its templates can insert. The field names are part of the config format.
type Subject struct {
	ID        string
	Title     string
	Severity  Severity
	Score     float64
	Vector    string
	Address   string // the session's target
	Host      string // of Address, in lower case, without the port
	SessionID string
	Project   Project
}
