package match

import (
	"strings"

	"github.com/findingsync/findingsync/internal/marker"
)

// FoldTitle returns a title without its case and spacing.
func FoldTitle(title string) string { return strings.ToLower(strings.Join(strings.Fields(title), " ")) }

// TargetKey returns a key that findings share if their project and address agree.
func TargetKey(project, address string) string { return RepeatKey(project, address, "")[:16] }

// RepeatKey returns a key that findings share if their project, address and title agree.
// It is twice the usual length, because here a collision would merge two findings.
func RepeatKey(project, address, title string) string {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		host, path, _ := strings.Cut(rest, "/")
		address = strings.ToLower(scheme+"://"+host) + "/" + path
	}
	return marker.Key(project, address, FoldTitle(title)) + marker.Key(FoldTitle(title), address, project)
}
