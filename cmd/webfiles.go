package cmd

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
)

// webFileTroubles reads the files that guard the daemon's port, and lists those that have gone bad since it was loaded.
func webFileTroubles(cfg *config.Config, now time.Time) (troubles []report.Attention) {
	add := func(subject, detail, remedy string) {
		troubles = append(troubles, report.Attention{
			Reason: report.WebUnusable, Subject: subject, Since: now, Detail: detail, Remedy: remedy + "; no reload is needed",
		})
	}
	if cfg.WebPassword != nil {
		if _, err := cfg.WebPassword(); err != nil {
			add("web.password_file", "the pages let nobody in: "+withoutRemedy(err), "put the password back in its file")
		}
	}
	for _, tracker := range cfg.Trackers {
		if tracker.WebhookSecret == nil {
			continue
		}
		if _, err := tracker.WebhookSecret(); err != nil {
			add("trackers."+tracker.Name+".webhook_secret_file", "no delivery is taken: "+withoutRemedy(err), "put the secret back in its file")
		}
	}
	for _, token := range config.ReadTokens(cfg.WebTokens) {
		if token.Err != nil {
			add("token "+token.Name, "it lets nobody in: "+withoutRemedy(token.Err), "put a token of its own in its token_file")
		}
	}
	if certificate := cfg.WebCertificate; certificate != nil {
		if _, err := certificate.Current(); err != nil {
			add("web.tls_cert_file", "the last good certificate is still served: "+err.Error(), "put a certificate and its key in the two files")
		} else if err := certificate.Expired(now); err != nil {
			add("web.tls_cert_file", err.Error(), "renew it")
		}
	}
	return troubles
}

// withoutRemedy returns what is wrong with a secret. Its error may end in "; " and a remedy, which an item has a field for.
func withoutRemedy(err error) string {
	text := err.Error()
	if i := strings.LastIndex(text, "; "); i >= 0 {
		return text[:i]
	}
	return text
}
