package record

import "time"

// Deployment is a report that a host was deployed.
type Deployment struct {
	// Number counts the host's reports.
	Number uint64 `json:"number"`
	// At is the local time of the report.
	At      time.Time `json:"at"`
	Version string    `json:"version,omitempty"`
	// By is the name of a token, or the operator.
	By string `json:"by,omitempty"`
	// Released counts the tickets whose claims it has released.
	Released int `json:"released,omitempty"`
}

// Reporter counts one sender's reports of deployments on one day.
type Reporter struct {
	Day     string `json:"day"`
	Reports int    `json:"reports"`
}

// DeployWait is a claim of a fix that waits for its deployment.
type DeployWait struct {
	Claim string `json:"claim"`
	// Host is empty if the session's address names none, and then only /deployed or the timeout ends the wait.
	Host string `json:"host,omitempty"`
	// Since is the local time of the claim, and Until is when it goes ahead anyway.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Release is what ended a claim's wait for its deployment.
type Release struct {
	// At is the local time of the deployment, or of the timeout.
	At       time.Time `json:"at"`
	TimedOut bool      `json:"timed_out,omitempty"`
	// Host, Number and Version are those of a reported Deployment.
	Host    string `json:"host,omitempty"`
	Number  uint64 `json:"number,omitempty"`
	Version string `json:"version,omitempty"`
	// Command is the key of the /deployed comment, if it was one.
	Command string `json:"command,omitempty"`
	By      string `json:"by,omitempty"`
}
