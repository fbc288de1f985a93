package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// scrapeInterval is the virtual time between two scrapes.
const scrapeInterval = 5 * time.Minute

// prometheus scrapes real daemons, and has promtool say which of the shipped alerts fire if things stay as they are.
type prometheus struct {
	t *testing.T
	// scrapes has each sample by its series.
	scrapes []map[string]float64
}

func (pr *prometheus) scrape(p *process) {
	pr.t.Helper()
	const up = `up{job="findingsync"}`
	samples := map[string]float64{up: 0}
	pr.scrapes = append(pr.scrapes, samples)
	select {
	case <-p.ended: // Its port may be another test's by now.
		return
	default:
	}
	reply, err := http.Get("http://" + p.logged("listening", 1)["address"].(string) + "/metrics")
	if err != nil {
		return
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		return
	}
	samples[up] = 1
	for line := range strings.Lines(string(body)) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(series, "findingsync_") && !strings.Contains(series, "_bucket{") {
			if samples[series], err = strconv.ParseFloat(value, 64); err != nil {
				pr.t.Fatalf("%q: %v", line, err)
			}
		}
	}
}

// watch scrapes after each of the next two cycles that begin.
func (pr *prometheus) watch(p *process) {
	pr.t.Helper()
	ended := len(p.records("cycle"))
	for i := range 2 {
		p.logged("cycle", ended+2+i)
		pr.scrape(p)
	}
}

// series returns promtool's input, in which the first scrape is at time 0. The last scrape is repeated
// for a number of steps, and a time or an age that moved between the last two keeps up with the clock.
func (pr *prometheus) series(steps int) (all []map[string]string) {
	last, before := pr.scrapes[len(pr.scrapes)-1], pr.scrapes[max(len(pr.scrapes)-2, 0)]
	now := float64(time.Now().Unix())
	for series := range maps.Keys(last) {
		isTime := strings.Contains(series, "_timestamp_seconds")
		var values []string
		for _, samples := range pr.scrapes {
			value, present := samples[series]
			if isTime {
				value -= now
			}
			if values = append(values, fmt.Sprintf("%f", value)); !present {
				values[len(values)-1] = "_"
			}
		}
		growth := 0.0
		if (isTime || strings.Contains(series, "_age_seconds")) && last[series] != before[series] {
			growth = scrapeInterval.Seconds()
		}
		all = append(all, map[string]string{"series": series, "values": fmt.Sprintf("%s+%gx%d", strings.Join(values, " "), growth, steps)})
	}
	return all
}

// wantFiring checks that exactly these alerts fire some time after the last scrape. It then forgets the scrapes.
func (pr *prometheus) wantFiring(after time.Duration, alerts ...string) {
	pr.t.Helper()
	type object = map[string]any
	rules, err := filepath.Abs("../deploy/helm/findingsync/alerts.yaml")
	if err != nil {
		pr.t.Fatal(err)
	}
	firing := []object{}
	for _, alert := range alerts {
		firing = append(firing, object{"labels": `{alertname="` + alert + `"}`, "value": 1})
	}
	at := after + time.Duration(len(pr.scrapes)-1)*scrapeInterval
	test, err := json.Marshal(object{"rule_files": []string{rules}, "evaluation_interval": scrapeInterval.String(), "tests": []object{{
		"interval": scrapeInterval.String(), "input_series": pr.series(int(after / scrapeInterval)),
		"promql_expr_test": []object{{"expr": `group by (alertname) (ALERTS{alertstate="firing"})`, "eval_time": at.String(), "exp_samples": firing}},
	}}})
	if err != nil {
		pr.t.Fatal(err)
	}
	path := filepath.Join(pr.t.TempDir(), "test.yaml")
	writeFile(pr.t, path, test)
	if out, err := exec.Command(needProgram(pr.t, "promtool"), "test", "rules", path).CombinedOutput(); err != nil {
		pr.t.Fatalf("%v: %s", err, out)
	}
	pr.scrapes = nil
}
