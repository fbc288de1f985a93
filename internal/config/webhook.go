package config

import (
	"fmt"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

// minWebhookSecret is the length under which a secret could be guessed from one delivery. The trackers take any.
const minWebhookSecret = 16

func checkWebhookSecret(value string) error {
	if utf8.RuneCountInString(value) < minWebhookSecret {
		return fmt.Errorf("the secret has under %d characters; %s, and give it to the tracker too", minWebhookSecret, tokenRemedy)
	}
	return nil
}

// webhookSecret checks a connection's webhook_secret, if it has one, now and at each use.
func (d *decoder) webhookSecret(n *node, path string, secret trackers.Secret) trackers.Secret {
	if secret == nil {
		return nil
	}
	if value, key, line := d.firstValue(n, path, "webhook_secret", secret); value != "" {
		if err := checkWebhookSecret(value); err != nil {
			d.fail(line, key, "%v", err)
		}
	}
	return checked(secret, checkWebhookSecret)
}
