package deploy

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
)

const chart = "helm/findingsync"

var (
	plain      = []string{"--values", "testdata/plain.yaml"}
	everything = []string{"--values", "testdata/plain.yaml", "--values", "testdata/everything.yaml"}
)

// object is a rendered Kubernetes object.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     map[string]any
	text     string
}

// helm runs helm without the user's own cluster and settings.
func helm(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	need(t, "helm")
	cmd := exec.Command("helm", args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return cmd
}

// render returns the chart's objects by "kind/name".
func render(t *testing.T, values []string) map[string]object {
	t.Helper()
	objects := map[string]object{}
	for text := range strings.SplitSeq(output(t, helm(t, append([]string{"template", "findingsync", chart}, values...)...)), "\n---\n") {
		o := object{text: text}
		decode(t, text, &o)
		objects[o.Kind+"/"+o.Metadata.Name] = o
	}
	return objects
}

func decode(t *testing.T, text string, into any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
}

func TestChartLints(t *testing.T) {
	for _, values := range [][]string{nil, plain, everything} {
		output(t, helm(t, append([]string{"lint", "--strict", chart}, values...)...))
	}
}

func TestEachShardHasItsOwnProjectsAndSecret(t *testing.T) {
	objects := render(t, everything)
	for name, want := range map[string]struct {
		projects     []string
		secret, into string
		notes        bool
	}{
		"findingsync-bank": {[]string{"Payments"}, "bank-tokens", "acme/bank", false},
		"findingsync-2":    {[]string{"Storefront", "Checkout"}, "tokens", "acme/security", true},
	} {
		var config struct {
			State, Listen string
			Routes        []struct{ Into string }
			Platform      struct {
				Projects []string
				Notes    bool
			}
		}
		decode(t, objects["ConfigMap/"+name].Data["config.yaml"], &config)
		if !slices.Equal(config.Platform.Projects, want.projects) || config.Platform.Notes != want.notes || len(config.Routes) != 1 ||
			config.Routes[0].Into != want.into || config.Listen != "0.0.0.0:9785" || config.State != "/var/lib/findingsync/state.db" {
			t.Errorf("%s has the config %+v", name, config)
		}
		wantAll(t, objects["StatefulSet/"+name].text, "replicas: 1\n", `secretName: "`+want.secret+`"`, "configMap: {name: "+name+"}", "fsGroup: 65532")
	}
}

func TestConfigChangeRestartsOnlyItsShard(t *testing.T) {
	before := render(t, everything)
	after := render(t, slices.Concat(everything, []string{"--set", "config.schedule=@hourly"})) // bank has its own
	for name, want := range map[string]bool{"StatefulSet/findingsync-2": true, "StatefulSet/findingsync-bank": false} {
		if changed := before[name].text != after[name].text; changed != want {
			t.Errorf("%s changed: %v", name, changed)
		}
	}
}

func TestRenderedConfigsPassCheck(t *testing.T) {
	binary, credentials := released(t), t.TempDir()
	for _, name := range []string{"platform", "tracker", "web"} {
		write(t, credentials, name, "secret")
	}
	checked := 0
	for _, values := range [][]string{plain, everything} {
		for _, o := range render(t, values) {
			if o.Kind == "ConfigMap" {
				config := write(t, t.TempDir(), "config.yaml", replace(t, o.Data["config.yaml"], "/var/lib/findingsync", t.TempDir()))
				runOutside(t, []string{"CREDENTIALS_DIRECTORY=" + credentials}, binary, "check", "--offline", "-c", config)
				checked++
			}
		}
	}
	if checked != 3 {
		t.Errorf("checked %d configs, want 3", checked)
	}
}

func TestPrometheusRuleIsTheRuleFile(t *testing.T) {
	var rules map[string]any
	decode(t, read(t, alertsFile), &rules)
	if diff := cmp.Diff(rules, render(t, everything)["PrometheusRule/findingsync"].Spec); diff != "" {
		t.Error(diff)
	}
}

func TestNetworkPolicyWithNoPeersAdmitsNobody(t *testing.T) {
	spec := render(t, slices.Concat(plain, []string{"--set", "networkPolicy.enabled=true"}))["NetworkPolicy/findingsync"].Spec
	if spec["ingress"] != nil || spec["egress"] == nil {
		t.Errorf("policy: %v", spec)
	}
}

func TestChartRefusesMistakes(t *testing.T) {
	for values, want := range map[string]string{
		`replicas: 2`:                            "replicas",
		`image: {repository: ""}`:                "image.repository is missing",
		`existingSecret: ""`:                     "existingSecret is missing",
		`config: {state: /tmp/state.db}`:         "state",
		`shards: [{name: a, projects: []}]`:      "projects",
		`shards: [{name: Bank, projects: [p1]}]`: "name",

		`shards: [{name: a, projects: [p1]}, {name: a, projects: [p2]}]`:              `two are named "a"`,
		`shards: [{name: a, projects: [Shop]}, {name: b, projects: [shop]}]`:          "is in both a and b",
		`{config: {platform: {projects: [p1]}}, shards: [{name: a, projects: [p2]}]}`: "cannot be used with shards",
		`shards: [{projects: [p1], name: ` + strings.Repeat("a", 41) + `}]`:           "over 52 characters",
	} {
		out, err := helm(t, "template", "findingsync", chart, plain[0], plain[1], "--values", write(t, t.TempDir(), "values.yaml", values)).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, want %q in:\n%.500s", values, err, want, out)
		}
	}
}
