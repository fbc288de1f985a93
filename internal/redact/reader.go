package redact

// reader finds the secrets that only their surroundings give away. None of its rules is in the baseline.
type reader struct {
	*scanner
	// lower is the text with its ASCII letters in lower case.
	lower string
	// loginEnds has the offsets at which the password of a pair such as ann:Winter24 ends.
	loginEnds []int
}

func readContext(sc *scanner) {
	r := reader{scanner: sc, lower: lowerASCII(sc.text)}
	r.logins() // before prose, which needs loginEnds
	r.signIns()
	r.prose()
	r.idioms()
	r.tables()
}
