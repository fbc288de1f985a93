// Package jira is the adapter for Jira Cloud and Jira Data Center.
package jira

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// createBatch is ten bulk requests: enough to read the first tickets back while the last are created.
const createBatch = 10 * bulkCreateLimit

var (
	projectKey = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,254}$`)
	issueKey   = regexp.MustCompile(`^([A-Z][A-Z0-9_]{0,254})-[1-9][0-9]{0,17}$`)
	numeric    = regexp.MustCompile(`^[0-9]{1,18}$`)
)

// Adapter returns the tracker type "jira".
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:        "jira",
		NewSettings: func() any { return new(settings) },
		NewOptions:  func() any { return new(options) },
		Place:       place,
		Open:        open,
		Discover:    discover,
	}
}

func place(into string) (string, error) {
	key := strings.ToUpper(strings.TrimSpace(into))
	if !projectKey.MatchString(key) {
		return "", errors.New("not a Jira project key; write the letters that its tickets' keys begin with, such as SEC")
	}
	return key, nil
}

// tracker is one connection, with what it has learnt about its site.
type tracker struct {
	access
	memory trackers.Memory

	cloud bool
	// account is who the credential belongs to, and credentialHash is the hash of that credential.
	account        trackers.Actor
	credentialHash [sha256.Size]byte
	failedLogin    atomic.Pointer[failedLogin]

	catalogueEntries map[string]catalogueEntry
	// checkedNames has the entries that were read again because a changelog had other names for them.
	checkedNames map[string]bool
	screens      screenCache
	// levelTrials has, by project and security level, the result of creating the first ticket with that level.
	levelTrials map[string]levelTrial
	// properties caches, by ticket id and version, the marker in the issue property, which Data Center's search does not return.
	properties map[string]string
}

func open(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
	keys, ok := conn.Settings.(*settings)
	if !ok || keys.Token == nil && keys.ClientSecret == nil {
		return nil, trackers.Traits{}, errors.New("the Jira connection has no credential; set token or token_file")
	}
	t := &tracker{
		access: access{site: conn.URL, settings: keys}, memory: conn.Memory,
		catalogueEntries: map[string]catalogueEntry{}, checkedNames: map[string]bool{}, levelTrials: map[string]levelTrial{}, properties: map[string]string{},
	}
	if err := t.connect(conn); err != nil {
		return nil, trackers.Traits{}, err
	}
	return t, trackers.Traits{Batch: createBatch, OneQuery: true, Locate: t.locate, IsGroup: isGroup}, nil
}

// begin starts a call. It makes a request only while the dialect is unknown, or for an access token.
func (t *tracker) begin(ctx context.Context) (*session, error) {
	authorization, err := t.authorize(ctx)
	if err != nil {
		return nil, err
	}
	s := (&session{tracker: t, client: t.apiClient, ctx: ctx, catalogues: map[string][]named{}}).as(authorization)
	if t.serviceAccount != nil {
		s.renewal = &renewal{current: s.as(authorization)}
	}
	if failed := t.failedLogin.Load(); failed != nil && failed.credentialHash == sha256.Sum256([]byte(s.authorization)) && time.Since(failed.at) < loginPause {
		return nil, s.badCredential("log in to Jira")
	}
	if s.dialect = t.memory.Recall(dialectKey); s.dialect == "" {
		return s, s.checkCredential()
	}
	t.cloud = s.dialect == dialectCloud
	return s, nil
}

func (t *tracker) remember(key, value string) {
	if t.memory.Recall(key) != value {
		t.memory.Remember(key, value)
	}
}

// offerCanary remembers id as the canary, unless there is one already.
func (t *tracker) offerCanary(id string) {
	if t.cloud && !numeric.MatchString(t.memory.Recall(canaryKey)) {
		t.remember(canaryKey, id)
	}
}

// locate reads a key, a link to a ticket, or a link to a board with a ticket selected.
func (t *tracker) locate(text string) (trackers.Ref, bool) {
	key := strings.TrimSpace(text)
	if strings.Contains(key, "://") {
		link, err := url.Parse(key)
		site, siteErr := url.Parse(t.site)
		if err != nil || siteErr != nil || !strings.EqualFold(link.Host, site.Host) || !strings.HasPrefix(link.Path, site.Path+"/") {
			return trackers.Ref{}, false
		}
		path := strings.TrimRight(link.Path, "/")
		key = cmp.Or(link.Query().Get("selectedIssue"), path[strings.LastIndex(path, "/")+1:])
	}
	match := issueKey.FindStringSubmatch(strings.ToUpper(key))
	if match == nil {
		return trackers.Ref{}, false
	}
	return trackers.Ref{Key: match[0], Place: trackers.Place{Name: match[1]}}, true
}
