package azure

import (
	"strings"
	"testing"
)

// The paths are what YAML makes of "Web\Payments", "Web\Login", "Web\Network", "Web\tools" and "Web\api".
func TestAPathWhoseBackslashYAMLHasEatenIsRefused(t *testing.T) {
	for _, path := range []string{"Web\u2029ayments", "Web\u2028ogin", "Web\u0085etwork", "Web\tools", "Web\api"} {
		for key, o := range map[string]options{"area": {Area: path}, "iteration": {Iteration: path}} {
			if got := o.Validate(); len(got) != 1 || got[0].Key != key || !strings.Contains(got[0].Remedy, "single quotes") {
				t.Errorf("%s %q: %+v", key, path, got)
			}
		}
	}
	sound := options{Area: `Web\Prüfung und Test`, Iteration: "{{if .Project.Name}}\n  2027\n{{end}}"}
	if got := sound.Validate(); got != nil {
		t.Errorf("%+v", got)
	}
}
