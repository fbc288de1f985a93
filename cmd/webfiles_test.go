package cmd

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
)

func TestBadWebSecretsAreListedFromWhenTheyWereFirstSeen(t *testing.T) {
	missing := func() (string, error) { return "", errors.New("no such file") }
	same := func() (string, error) { return "canary", nil }
	cfg := &config.Config{WebPassword: missing, WebTokens: []config.Token{{Name: "a", Secret: same}, {Name: "b", Secret: missing}, {Name: "c", Secret: same}}}
	var troubles ownTroubles
	troubles.noteWebFiles(cfg)
	first := troubles.webFiles()
	var subjects []string
	for _, trouble := range first {
		if subjects = append(subjects, trouble.Subject); trouble.Reason != report.WebUnusable || strings.Contains(trouble.Detail, "canary") {
			t.Errorf("%+v", trouble)
		}
	}
	if want := []string{"web.password_file", "token a", "token b", "token c"}; !slices.Equal(subjects, want) {
		t.Errorf("listed %q, want %q", subjects, want)
	}
	if troubles.noteWebFiles(cfg); !slices.Equal(troubles.webFiles(), first) {
		t.Errorf("a second look gave %+v, and the first %+v", troubles.webFiles(), first)
	}
}

func TestABadWebSecretGetsOneRemedy(t *testing.T) {
	missing := func() (string, error) {
		return "", errors.New("cannot use /run/a; b: no such file; put the secret back")
	}
	cfg := &config.Config{WebPassword: missing, WebTokens: []config.Token{{Name: "a", Secret: missing}}, Trackers: []*config.Tracker{{Name: "hub", WebhookSecret: missing}}}
	troubles := webFileTroubles(cfg, time.Now())
	if len(troubles) != 3 {
		t.Errorf("got %+v", troubles)
	}
	for _, trouble := range troubles {
		if !strings.HasSuffix(trouble.Detail, "/run/a; b: no such file") || !strings.HasPrefix(trouble.Remedy, "put ") {
			t.Errorf("%+v", trouble)
		}
	}
}
