package model

import "strings"

// Severity is how bad a finding is. Known severities compare with < and >.
type Severity int

// The severities. Their numbers are stored in state files.
const (
	Unknown Severity = iota
	Info
	Low
	Medium
	High
	Critical
)

// Severities lists them in the order in which findings are handled. Unknown
// comes before Medium, because an unrated finding may be a serious one.
var Severities = []Severity{Critical, High, Unknown, Medium, Low, Info}

func (s Severity) String() string {
	return [...]string{"unknown", "info", "low", "medium", "high", "critical"}[s]
}

// ParseSeverity reads a severity's name, in any case, or a usual synonym.
func ParseSeverity(name string) (Severity, bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "critical":
		return Critical, true
	case "high":
		return High, true
	case "medium", "moderate":
		return Medium, true
	case "low":
		return Low, true
	case "info", "informational", "none":
		return Info, true
	case "unknown":
		return Unknown, true
	}
	return Unknown, false
}
