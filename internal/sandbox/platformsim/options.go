package platformsim

import "time"

// Key is the API key that the platform accepts unless Options.APIKey names another.
const Key = "sandbox-platform-key"

// Order is the order of the session list.
type Order int

// The orders of the session list.
const (
	NewestFirst Order = iota
	OldestFirst
	LastUpdatedFirst
	LastUpdatedLast
	ByID // in effect random, since ids are UUIDs
)

// Total is what total holds when a caller sends include_total=false.
type Total int

// The values of total in such a reply.
const (
	TotalZero Total = iota
	TotalMinusOne
	TotalNull
	TotalAbsent
	TotalPageLength
)

// Shape is the form of the lists of findings, history items and events.
type Shape int

// The shapes of those lists.
const (
	BareArray     Shape = iota // everything, whatever the query says
	Envelope                   // everything, unless the query has skip or limit
	PagedEnvelope              // one page in an envelope; without limit, of the default size
	PagedArray                 // one page as a bare array, with no sign that more follow
	SkipIgnored                // everything, in an envelope that echoes limit and has skip 0
)

// CVSS is how a finding's vector is given.
type CVSS int

// The forms of a vector.
const (
	CVSSFlat      CVSS = iota
	CVSSNested         // in an object under cvss
	CVSSSeveral        // a member per version, with a milder CVSS 2.0 vector beside the finding's own
	CVSSLowerCase      // flat, in lower case
	CVSSMalformed      // flat, cut short
	CVSSAbsent
)

// Presence is whether an optional member of a reply has a value.
type Presence int

// The ways for a member to be there or not.
const (
	Present Presence = iota
	Absent
	Null
)

// Rows is how much of a session or finding its row in a list has.
type Rows int

// The forms of a row. The long texts are a session's scope, and a finding's texts except its title.
const (
	WholeRows   Rows = iota
	TextsAbsent      // the long texts are left out
	TextsNull        // they are null
	TextsCut         // they are cut to rowText characters, with no sign of it
	BareRows         // a row has only the id, status, times and any title
)

const rowText = 12

// Steps is which event has the command and output of a validation.
type Steps int

// The places for them.
const (
	InOneEvent Steps = iota // the validating event
	InChild                 // an event whose parent_id is the validating one
	InParent                // the validating event's parent
)

// Options holds the switches. The zero value is a well-behaved platform. Most switches select another
// possible behaviour where its specification is silent.
type Options struct {
	AuthHeader string   // by default X-API-Key
	AuthScheme string   // a word before the key, such as Bearer
	APIKey     string   // by default Key
	AccountID  string   // servers that are made with different ones have different ids throughout
	Scopes     []string // nil is all: projects, sessions, findings and documents, each :read and :write

	FindingsTouchSession bool          // changing a finding moves its session's updated_at, as adding one always does
	SinceExclusive       bool          // since excludes sessions updated at that very moment
	CommitLag            time.Duration // a new session is missing from lists for so long
	ClockOffset          time.Duration // how far the platform's clock is ahead
	Order                Order
	RowsMove             bool // before each later page the first session moves to the end, so plain offsets skip one
	Total                Total
	PageSize             int  // the default limit; by default 20
	MaxLimit             int  // by default 100
	RefuseLargeLimit     bool // a limit over MaxLimit gives 422 instead of being lowered
	Lists                Shape
	HistoryNewestFirst   bool
	OpenHistoryItem      bool // a finding starts with an OPEN history item

	SessionRows, FindingRows Rows
	Steps                    Steps
	FirstEvent               string        // if set, a session made through the API starts with an event of this status
	LateTouch                time.Duration // so long after the API makes or edits a session, its updated_at moves again
	QueueTime                time.Duration // a started session is queued for so long
	MaxScope                 int           // if set, a scope of more characters gives 422
	CutScope                 bool          // such a scope is cut instead, with no sign of it

	PoCField         string // by default proof_of_concept
	CVSSField        string // of the flat forms; by default cvss_vector
	CVSS             CVSS
	FindingUpdatedAt Presence
	FindingSessionID Presence
	SessionProjectID Presence
	NullText         bool   // empty text is null
	TimeLayout       string // for UTC times; by default 2006-01-02T15:04:05.000000Z
	UnknownMembers   bool   // every record has members that the specification lacks
	CreateStatus     int    // of a successful create; by default 201
	TransitionStatus int    // of a successful transition; by default 200

	// AllowMove says which transitions the API accepts; by default any to a
	// different status but OPEN to REMEDIATED. It must not call the Server.
	AllowMove     func(from, to string) bool
	RefusalStatus int // the status for a transition that is not allowed: 409 (the default), 400 or 422
	// LifecycleOff, if set, is the HTTP status for every request to change a session's status: 403, 404,
	// 405, 501, or 200. The session stays unchanged.
	LifecycleOff int
	// NoBalanceOnCreate and NoBalanceOnStart, if set, are the HTTP status with which creating or starting
	// a session is refused for lack of credit: 402, 403 or 422.
	NoBalanceOnCreate, NoBalanceOnStart int
}
