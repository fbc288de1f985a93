package sandbox

import "slices"

// Renumbering is what an import does to one kind of id.
type Renumbering int

// The ways to renumber.
const (
	Kept     Renumbering = iota
	Fresh                // Each thing gets an id that has never been used.
	Reversed             // The first thing gets the id of the last, and so on.
)

// Import says what becomes of a site's ids when it is exported, and imported at the same address.
// Keys, names, authors, texts and times stay, and nothing counts as changed.
type Import struct {
	Tickets, Places Renumbering
	// Events is for the ids of comments and of entries in a history.
	Events Renumbering
}

// Importer is a simulated tracker that can be imported.
type Importer interface{ Import(Import) }

// Renumber changes ids in place. A fresh id comes from next.
func Renumber[T any](how Renumbering, ids []*T, next func() T) {
	old := make([]T, len(ids))
	for i, id := range ids {
		old[i] = *id
	}
	slices.Reverse(old)
	for i, id := range ids {
		switch how {
		case Fresh:
			*id = next()
		case Reversed:
			*id = old[i]
		case Kept:
		}
	}
}
