package report

import (
	"errors"
	"time"
)

// Deployment is the answer to a report that a target was deployed.
type Deployment struct {
	// Target is the host: in lower case and ASCII, with no port.
	Target  string    `json:"target"`
	Version string    `json:"version,omitempty"`
	At      time.Time `json:"deployed_at"`
	// Released counts the tickets whose claim of a fix goes ahead because of this report.
	Released int `json:"released"`
	// Warning says that no session has the host, and names the nearest that one has.
	Warning string `json:"warning,omitempty"`
}

// ErrBadDeployment is wrapped by the error for a report whose target or version cannot be used.
// Such an error never quotes the report, so it is safe to log and to show to the sender.
var ErrBadDeployment = errors.New("the deployment was not recorded")
