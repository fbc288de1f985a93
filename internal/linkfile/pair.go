package linkfile

// Pair is a ticket or finding that is to be merged into another.
type Pair struct {
	// Line is where the pair starts in its file, counted from 1, or zero.
	Line       int
	From, Into string
}
