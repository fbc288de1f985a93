package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
)

const hookKey = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

func TestChannelsHaveTheirDefaultsAndLeaveTheDigestAlone(t *testing.T) {
	t.Setenv("SLACK_URL", "https://chat.example/hook")
	t.Setenv("HOOK_SECRET", hookKey)
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readProjectFile(t, "docs/notifications.md"))[1]
	c := mustLoad(t, head+oneRoute+"\n"+example+`
  - {name: all, type: Teams, url_file: `+write(t, "https://chat.example/flow\n")+`}
  - {name: shop, type: email, url: "smtp://mail.example", from: a@acme.example, to: b@acme.example, match: {project: Shop}}
`)
	security, siem, all, shop := c.Notify[0], c.Notify[1], c.Notify[2], c.Notify[3]
	equal(t, []any{security.Events, security.Match.MinSeverity, security.Digest != nil}, []any{[]model.News{"new_bug", "regression"}, model.High, true})
	equal(t, siem.Events, model.NewsEvents)
	for channel, want := range map[*Channel][]bool{all: {true, false, true}, shop: {true, false, false}} {
		equal(t, []bool{slices.Contains(channel.Events, "overdue"), slices.Contains(channel.Events, "fixed"), slices.Contains(channel.Events, "attention")}, want)
	}
	address, err := all.URL()
	equal(t, []any{address, err}, []any{"https://chat.example/flow", nil})
	equal(t, c.Digest, mustLoad(t, head+oneRoute).Digest)
	equal(t, slices.Contains(c.Scopes(), "projects:read"), true)
}

func TestEachMistakeInAChannelIsReportedOnceAndShowsNoSecret(t *testing.T) {
	const slack, mail = `name: a, type: slack, url: "https://chat.example/canary"`, `name: a, type: email, from: a@acme.example, to: b@acme.example, url: "smtp://canary.example"`
	for entry, want := range map[string]string{
		`type: slack, url: "https://chat.example/canary"`:                         "notify.name: missing",
		`name: a, url: "https://chat.example/canary"`:                             "notify.type: missing",
		`name: a, type: slak, url: "https://chat.example/canary"`:                 "slack",
		`name: a, type: slack`:                                                    "notify.url: missing",
		`name: a, type: slack, url: canary`:                                       "notify.url: is not a usable address",
		`name: a, type: slack, url: "${UNSET_URL}"`:                               "UNSET_URL",
		`name: a, type: slack, url_file: ./absent`:                                "notify.url_file: cannot use",
		`name: a, type: slack, url: "http://canary.example/"`:                     "allow_http",
		`name: a, type: slack, url: "https://chat.example/triggers/canary"`:       "Workflow Builder",
		`name: a, type: teams, url: "https://canary.webhook.office.com/x"`:        "retired",
		`name: a, type: ntfy, url: "https://canary.example"`:                      "topic",
		`name: a, type: webhook, url: "https://canary.example"`:                   "notify.secret: missing",
		`name: a, type: webhook, url: "https://a.example", secret: canary`:        "notify.secret: is not whsec_",
		`name: a, type: email, url: "smtp://canary.example", to: b@acme.example`:  "notify.from: needs one",
		`name: a, type: email, url: "smtp://canary.example", from: a@b.c, to: me`: "notify.to: needs a list",
		mail + ", user: a":                                  "notify.secret: missing",
		mail + ", secret: canary":                           "notify.user: missing",
		mail + ", user: a, secret: canary, starttls: false": "expose the password",
		slack + ", secret: canary":                          "does not go with the type slack",
		slack + ", events: [overdo]":                        "overdue",
		slack + ", events: []":                              "nothing would be sent",
		slack + ", digest: weekly":                          `notify.digest: is not a schedule; write five cron fields like "0 9 * * mon"`,
		slack + ", match: {project: []}":                    "is empty",
		slack + "}, {" + slack:                              "its own name",
	} {
		if got := problemsOf(t, head+oneRoute+"\nnotify: [{"+entry+"}]"); len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "canary") {
			t.Errorf("%s: %q, want one problem with %q", entry, got, want)
		}
	}
}
