package deploy

import (
	"regexp"
	"testing"
)

const alertsFile = chart + "/alerts.yaml"

func TestAlertsPassTheirUnitTests(t *testing.T) {
	need(t, "promtool")
	run(t, "promtool", "check", "rules", alertsFile)
	run(t, "promtool", "test", "rules", "testdata/alerts_test.yaml")
}

func TestEveryAlertIsTestedAndDocumented(t *testing.T) {
	alerts := regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, alertsFile), -1)
	if len(alerts) == 0 {
		t.Fatal("no alerts")
	}
	for _, alert := range alerts {
		wantAll(t, read(t, "testdata/alerts_test.yaml"), "- alertname: "+alert[1]+"\n")
		wantAll(t, read(t, "../docs/operations.md"), "**"+alert[1]+"**")
	}
}
