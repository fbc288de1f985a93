package params

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
)

const (
	maxTarget  = 2048 // bytes
	maxHost    = 253
	maxVersion = 200 // characters
)

// Deployment checks a report of a deployment. It returns the target's host, and the version without the space around it.
// Its error wraps [report.ErrBadDeployment], and does not quote the target, which may hold a password.
func Deployment(target, givenVersion string) (host, version string, err error) {
	if len(target) <= maxTarget && utf8.ValidString(target) {
		host = config.ASCIIHost(target)
	}
	switch version = strings.TrimSpace(givenVersion); {
	case host == "" || len(host) > maxHost || strings.Contains(host, "*"):
		return "", "", fmt.Errorf("%w: the target must be one host or URL, such as app.example.com", report.ErrBadDeployment)
	case utf8.RuneCountInString(version) > maxVersion:
		return "", "", fmt.Errorf("%w: the version is longer than %d characters", report.ErrBadDeployment, maxVersion)
	case !utf8.ValidString(version) || strings.ContainsFunc(version, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return "", "", fmt.Errorf("%w: the version must be one line of printable text", report.ErrBadDeployment)
	}
	return host, version, nil
}
