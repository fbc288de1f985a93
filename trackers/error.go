package trackers

import "time"

// ErrorKind says what the engine should do about a failure.
type ErrorKind int

// The kinds of failure.
const (
	// Transient had no effect and may be temporary: try again, with back-off.
	Transient ErrorKind = iota
	// Wait had no effect, and nothing is to be sent on the connection before Until.
	Wait
	// Refused had no effect, and will be refused again until someone applies the Remedy.
	Refused
	// Unknown is a write that may have taken effect.
	Unknown
)

// Error is a classified failure. Its text reaches logs, so it holds no
// credential and nothing of a ticket's text.
type Error struct {
	Kind ErrorKind
	// Op is what was being done, as in "create an issue in acme/shop".
	Op string
	// Detail is what went wrong.
	Detail string
	Remedy string
	// Until goes with Wait. If the remote named no time it is zero, and the
	// engine waits a minute, longer each time. With another kind, it also asks for a pause.
	Until time.Time
	// Credential says that the remote did not accept the credential, so that no
	// other call on the connection can succeed.
	Credential bool
	// Intercepted says that a firewall or proxy refused the request, perhaps for its text.
	Intercepted bool
	// TooLarge says that the reply was over the client's size limit, so that asking for less may succeed.
	TooLarge bool
}

func (e *Error) Error() string {
	text := e.Op + ": " + e.Detail
	if e.Remedy != "" {
		text += "; " + e.Remedy
	}
	return text
}
