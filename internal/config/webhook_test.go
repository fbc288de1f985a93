package config

import (
	"strings"
	"testing"
)

func TestAWebhooksSecretMustNotBeShort(t *testing.T) {
	const good = "canary-012345678" // exactly as long as it must be
	with := func(keys string) string {
		return strings.Replace(head, "approvers: ana", keys, 1) + oneRoute
	}
	for keys, want := range map[string]string{
		"webhook_secret: " + good[:15]:               "3: trackers.board.webhook_secret: the secret has under 16 characters",
		"webhook_secret_file: " + write(t, "canary"): "3: trackers.board.webhook_secret_file: the secret has under 16 characters",
		"webhook_secret: 'x${NEVER_SET}'":            "3: trackers.board.webhook_secret: the environment variable NEVER_SET",
		"webhook_secret: ''":                         "3: trackers.board.webhook_secret: is empty",
	} {
		if got := problemsOf(t, with(keys)); len(got) != 1 || !strings.HasPrefix(got[0], want) || strings.Contains(got[0], "canary") {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}

	file := write(t, good)
	secret := mustLoad(t, with("webhook_secret_file: "+file)).Trackers[0].WebhookSecret
	if got, err := secret(); got != good || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	writeAt(t, file, "canary")
	if got, err := secret(); got != "" || err == nil {
		t.Errorf("after the file was cut short: %q, %v", got, err)
	}
}
